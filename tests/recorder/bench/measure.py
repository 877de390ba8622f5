"""The recorder's bytes and instructions beside barectf's, and its size.

It fails on a missed target.
The events are those of a FreeRTOS that was traced through barectf, in the shared recordings.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from bench import BIN, SHARED, TOOLS
from firmware import COUNTED, EXAMPLE, FREERTOS, RECORDER, TOOL, booted, build, run

HERE = Path(__file__).resolve().parent
# A configuration with all that the recorder has hooks for.
CONFIGURED = HERE.parent / "emulated/calls"
RECORDING = SHARED / "truth/recordings/freertos/good"
# The clock's 40 ns, in instructions of 32 ns.
INSTRUCTIONS_PER_CYCLE = 1.25
SYSTICK = 15
WIDTHS = {"task": 32, "obj": 32, "addr": 32, "handler": 32, "call_site": 32, "size": 16}
KERNEL = """tasks queue timers event_groups stream_buffer
    portable/MemMang/heap_4 portable/GCC/ARM_CM3/port"""

Event = dict[str, Any]


def barectf_config(events: list[Event]) -> str:
    """The layout of the recording."""
    fields = {event["name"]: event.get("payload", {}) for event in events}
    members = {
        name: [{key: f"uint{WIDTHS.get(key, 8)}"} for key in keys] for name, keys in fields.items()
    }
    sizes = {"total-size": 16, "content-size": 16, "beginning-timestamp": 32, "end-timestamp": 32}
    counters = {"discarded-event-records-counter-snapshot": 32, "sequence-number": 32}
    stream = {
        "$is-default": True,
        "$default-clock-type-name": "timer",
        "$features": {
            "packet": {
                f"{key}-field-type": f"byte-packed-uint{bits}"
                for key, bits in {**sizes, **counters}.items()
            },
            "event-record": {
                "type-id-field-type": "uint8",
                "timestamp-field-type": "byte-packed-uint32",
            },
        },
        "event-record-types": {
            name: {"payload-field-type": {"class": "structure", "members": its}} if its else {}
            for name, its in members.items()
        },
    }
    kind = {
        "$include": ["stdint.yaml"],
        "native-byte-order": "little-endian",
        "uuid": "auto",
        "clock-types": {"timer": {"frequency": 25_000_000, "$c-type": "uint32_t"}},
        "data-stream-types": {"default": stream},
    }
    text = json.dumps({"trace": {"type": kind}})
    for bits in 16, 32:
        text = text.replace(f'"uint{bits}"', f'"byte-packed-uint{bits}"')
    return f"%YAML 1.2\n--- !<tag:barectf.org,2020/3/config>\n{text}\n"


def table(events: list[Event], numbers: dict[int, int]) -> str:
    rows, interrupt, ticks = [], 0, 0
    for event in events:
        fields = dict(event.get("payload", {}))
        address = next((fields.pop(key) for key in ("task", "obj", "addr") if key in fields), 0)
        values = [its["value"] if isinstance(its, dict) else its for its in fields.values()]
        number, kind = numbers.get(address, 0), event["name"].upper()
        number = (
            number << 2 | kind.startswith("LOCK") if kind.startswith(("QUEUE", "LOCK")) else number
        )
        interrupt = values[0] if kind == "ISR_ENTER" else interrupt
        if interrupt == SYSTICK and kind == "ISR_ENTER":
            kind, number = "TICK_ENTER", (ticks := ticks + 1)
        elif interrupt == SYSTICK and kind == "TASK_READY":
            kind = "TICK_READY"
        words = [event["cycles"], interrupt, kind, address, number, *values, 0, 0]
        interrupt = 0 if kind == "ISR_EXIT" else interrupt
        rows.append(f"{{{', '.join(map(str, words[:7]))}}},\n")
    return "".join(rows)


def replay(folder: Path, level: str) -> dict[str, tuple[float, float]]:
    """For each tracer, its bytes and its instructions for an event."""
    printed = run(BIN / "ctf", "print", "--format", "jsonl", RECORDING).stdout
    everything = [json.loads(line) for line in printed.splitlines()]
    events = [its for its in everything if its["name"] not in ("task_create", "obj_name")]
    numbers, names = {}, []
    for macro, kind, key in ("TASK", "task_create", "task"), ("OBJECT", "obj_name", "obj"):
        made = [its["payload"] for its in everything if its["name"] == kind]
        numbers |= {its[key]: number for number, its in enumerate(made, 1)}
        names.append(
            f"#define {macro}_NAMES {', '.join(json.dumps(its[f'{key}_name']) for its in made)}\n"
        )
    app = folder / "app"
    shutil.copytree(HERE, app, dirs_exist_ok=True)
    (app / "events.h").write_text("".join(names) + table(events, numbers))
    (app / "assert.h").write_text("#define assert(condition) ((void)0)\n")
    (app / "config.yaml").write_text(barectf_config(events))
    run(TOOLS / "python/bin/barectf", "generate", "config.yaml", cwd=app)
    # barectf writes each field with memcpy, which the compiler must be free to replace.
    program = build(folder, "replay", level, "-fbuiltin", APP=app)
    with booted(folder, program, *COUNTED) as board:
        report = board.report()
    assert report["dropped"] == 0, report
    cycles = {
        name: report[f"{name} cycles"] - report["nobody cycles"] for name in ("barectf", "recorder")
    }
    return {
        name: (report[f"{name} bytes"] / len(events), its * INSTRUCTIONS_PER_CYCLE / len(events))
        for name, its in cycles.items()
    }


def size(folder: Path, source: Path, *flags: str) -> tuple[int, int]:
    """Its flash and its RAM, with every function in it."""
    includes = [
        f"-I{its}"
        for its in (
            RECORDER,
            EXAMPLE / "board",
            FREERTOS / "include",
            FREERTOS / "portable/GCC/ARM_CM3",
        )
    ]
    target = ["-mcpu=cortex-m3", "-mthumb", "-Os", "-ffreestanding", "-c"]
    run(f"{TOOL}gcc", *target, *flags, *includes, source, "-o", folder / "o")
    text, data, bss = map(int, run(f"{TOOL}size", folder / "o").stdout.split()[6:9])
    return text + data, data + bss


def sizes(folder: Path) -> list[tuple[str, int, int]]:
    """Each figure, with its target."""
    source, buffer = RECORDER / "ctf_recorder.c", 8192
    config = f"-I{CONFIGURED}"
    core, core_ram = size(folder, source, f"-I{EXAMPLE / 'bare-metal'}")
    # With the trace facility, the kernel has more functions of its own, which are not hooks.
    plain = folder / "plain"
    plain.mkdir()
    text = (CONFIGURED / "FreeRTOSConfig.h").read_text().replace("FACILITY 0", "FACILITY 1")
    (plain / "FreeRTOSConfig.h").write_text(text.replace('#include "ctf_freertos.h"', ""))
    files = [FREERTOS / f"{name}.c" for name in KERNEL.split()]
    hooks = sum(size(folder, its, config)[0] - size(folder, its, f"-I{plain}")[0] for its in files)
    options = [["-DCTF_MODE=CTF_RTT"], ["-DCTF_CRC=1"], ["-DCTF_MODE=CTF_KEPT_RING", "-DCTF_CRC=1"]]
    (whole, ram), *others = (size(folder, source, config, *flags) for flags in [[], *options])
    return [
        ("Flash: the core, with no kernel", core, 2048),
        ("Flash: with FreeRTOS, and the hooks in the kernel", whole + hooks, 5120),
        ("Flash: the same with the largest options", max(others)[0] + hooks, 5120),
        ("RAM: the core", core_ram - buffer, 128),
        ("RAM: with FreeRTOS", ram - buffer, 128),
        ("RAM: the same with the largest options", max(its for _, its in others) - buffer, 128),
    ]


def main() -> int:
    figures: list[tuple[str, float, float]] = []
    with tempfile.TemporaryDirectory() as name:
        for level in "-Os", "-O2":
            measured = replay(Path(name), level)
            (peer_bytes, peer), (own_bytes, own) = measured["barectf"], measured["recorder"]
            figures.append(
                (
                    f"Instructions at {level}: {own:.1f} an event, to barectf's {peer:.1f}",
                    own / peer,
                    0.5,
                )
            )
        figures.append((f"Bytes an event, where barectf has {peer_bytes:.2f}", own_bytes, 6))
        figures += sizes(Path(name))
    for title, value, most in figures:
        print(f"{title:62} {value:6.4g}  at most {most:<5} {'' if value <= most else 'MISSED'}")
    return int(any(value > most for _, value, most in figures))


if __name__ == "__main__":
    sys.exit(main())
