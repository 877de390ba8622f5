"""The sets of probes that the unit is tested with, and their wiring in unit_bench.v."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from tools import generate

HEAD = 'name = "test"\nclock_hz = 100_000_000\n'

DESCRIPTIONS = {
    "mixed": HEAD
    + """
    timestamp_bits = 16
    [events.tick]
    [events.flag]
    value = 1
    [events.sample]
    channel = { bits = 3, labels = { left = 0, right = 5 } }
    level = { bits = 10, signed = true }
    [events.wide]
    event = { bits = 5, signed = true }
    struct = 64
    align = { bits = 33, base = 16 }
    [events.word]
    value = 32
    """,
    "lone": HEAD + "timestamp_bits = 8\n[events.pulse]\n",
    "many": HEAD + "".join(f"[events.p{bits}]\nvalue = {bits}\n" for bits in range(1, 21)),
}


@dataclass(frozen=True)
class Slice:
    start: int
    bits: int
    signed: bool = False

    def of(self, stimulus: int) -> int:
        value = stimulus >> self.start & (1 << self.bits) - 1
        return value - (value >> self.bits - 1 << self.bits) if self.signed else value


class Probes:
    """Gives each port a slice of the bench's stimulus. The strobes are its lowest bits."""

    def __init__(self, name: str) -> None:
        self.description = DESCRIPTIONS[name]
        events = tomllib.loads(self.description)["events"]
        self.fields: dict[str, dict[str, Slice]] = {event: {} for event in events}
        self.bits = len(events)
        for event, fields in events.items():
            for field, value in fields.items():
                settings = value if isinstance(value, dict) else {"bits": value}
                self.fields[event][field] = Slice(self.bits, settings["bits"], "signed" in settings)
                self.bits += settings["bits"]

    def write(self, folder: Path) -> None:
        (folder / "test.toml").write_text(self.description)
        generate(folder / "test.toml", folder)
        ports = [f".on_{event}(stimulus[{bit}])," for bit, event in enumerate(self.fields)]
        for event, fields in self.fields.items():
            for field, place in fields.items():
                ports.append(f".{event}_{field}(stimulus[{place.start}+:{place.bits}]),")
        (folder / "probe_ports.vh").write_text("\n".join(ports) + "\n")
