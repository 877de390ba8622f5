"""Input that is past a limit must be refused by name, and input below them must cost linear work.

The conditions are the messages, a cap on memory, and callgrind's counts. Times are only shown.
"""

import argparse
import gzip
import io
import json
import struct
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from measuring import Command, count_instructions, print_table, run

MIB = 1 << 20
MEMORY_CAP = 1024 * MIB
# Ten times the input, with room for sorting.
MOST_GROWTH = 14
MAGIC = 0xC1FC1FC1

Files = dict[str, bytes]


def tsdl(events: str, context: str = "", has_packets: bool = True) -> bytes:
    aliases = (f"typealias integer {{ size = {bits}; }} := u{bits};" for bits in (8, 32, 64))
    header = "packet.header := struct { u32 magic; u32 stream_instance_id; };" * has_packets
    context = f"packet.context := struct {{ u64 packet_size; {context} }};" * has_packets
    return f"""/* CTF 1.8 */ {" ".join(aliases)}
        trace {{ major = 1; minor = 8; byte_order = le; {header} }};
        stream {{ {context} event.header := struct {{ u32 id; u32 timestamp; }}; }};
        {events}""".encode()


def event(fields: str, number: int = 1) -> str:
    return f"event {{ name = e{number}; id = {number}; fields := struct {{ {fields} }}; }};\n"


def packet(body: bytes, stream: int = 0, size: int | None = None) -> bytes:
    return struct.pack("<IIQ", MAGIC, stream, 8 * (size or 16 + len(body))) + body


def record(time: int, value: int = 0, number: int = 1) -> bytes:
    return struct.pack("<III", number, time, value)


PLAIN = tsdl(event("u32 x;"))


def one_event(fields: str, value: int = 0, tail: int = 0) -> Files:
    return {"metadata": tsdl(event(fields)), "s": packet(record(1, value) + b"x" * tail)}


def archive_of_many_members() -> Files:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        for number in range(100_001):
            members.writestr(f"t/{number}", b"")
    return {"a.zip": archive.getvalue()}


def archive_that_expands() -> Files:
    """Each link to a member counts as much as it does."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:bz2") as members:
        member = tarfile.TarInfo("t/s")
        member.size = 16 * MIB
        members.addfile(member, io.BytesIO(bytes(member.size)))
        for number in range(100):
            link = tarfile.TarInfo(f"t/s{number}")
            link.type, link.linkname = tarfile.LNKTYPE, member.name
            members.addfile(link)
    return {"a.tar.bz2": archive.getvalue()}


def packet_that_expands() -> Files:
    body = b"\x02" + gzip.compress(bytes(MIB)) * 300
    return {"metadata": tsdl(event("u32 x;"), "u8 compression_scheme;"), "s": packet(body)}


def doubling_aliases(depth: int, uses: int) -> Files:
    levels = (f"typealias struct {{ t{n} a; t{n} b; }} := t{n + 1};" for n in range(depth))
    events = (event(f"t{depth} x;", number) for number in range(uses))
    return {"metadata": tsdl("typealias u8 := t0;" + "".join([*levels, *events]))}


def many_streams(count: int) -> Files:
    packets = (packet(record(turn), stream) for turn in range(4) for stream in range(count))
    return {"metadata": PLAIN, "s": b"".join(packets)}


@dataclass
class Excess:
    name: str
    files: Callable[[], Files]
    message: str
    is_captured: bool = False


EXCESSES = [
    Excess("Metadata", lambda: {"metadata": PLAIN + b" " * 65 * MIB}, "64 MiB"),
    Excess("Nesting", lambda: one_event("struct {" * 100_000), "100 levels"),
    Excess("Expanded type", lambda: doubling_aliases(40, 1), "2000000"),
    Excess("Expanded classes", lambda: doubling_aliases(16, 100), "2000000"),
    Excess("Alignment", lambda: one_event(f"struct {{ u8 x; }} align({1 << 40}) y;"), "limit"),
    Excess("Array length", lambda: one_event("u32 n; u8 x[n];", 1 << 31, 70 * MIB), "past the end"),
    Excess("Empty elements", lambda: one_event("u32 n; struct {} x[n];", 1 << 31), "65536"),
    Excess("Event", lambda: one_event("u32 n; u8 x[n];", 65 * MIB, 65 * MIB), "64 MiB"),
    Excess("Decompressed packet", packet_that_expands, "256 MiB"),
    Excess("Expanded archive", archive_that_expands, "1000 times its size"),
    Excess("Archive members", archive_of_many_members, "100000 members"),
    Excess("Streams in a file", lambda: many_streams(5000), "4096"),
    Excess("Streams of a capture", lambda: many_streams(5000), "4096", True),
    Excess(
        "Packet from a link",
        lambda: {"metadata": PLAIN, "s": packet(record(1) * 100, size=300 * MIB)},
        "256 MiB",
        True,
    ),
]


def long_line(programs: Path, scratch: Path) -> None:
    """Below every limit, but its text is larger than the memory that it gets."""
    element = f"struct {{ integer {{ size = 1; }} {'n' * 1000}; }}"
    files = one_event(f"u32 n; {element} x[n];", 2 * MIB, MIB // 4)
    for form in ("text", "jsonl"):
        command = [*capped(command_on(files, "print", programs, scratch)), "--format", form]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def capped(command: Command) -> Command:
    return ["prlimit", f"--data={MEMORY_CAP}", *command]


def classes(count: int) -> Files:
    events = "".join(event(f"u32 x{number};", number) for number in range(count))
    records = b"".join(record(number, 0, number) for number in range(count))
    return {"metadata": tsdl(events), "s": packet(records)}


def labels(count: int) -> Files:
    names = ", ".join(f"label{number}" for number in range(count))
    records = b"".join(record(number, number) for number in range(count))
    return {"metadata": tsdl(event(f"enum : u32 {{ {names} }} x;")), "s": packet(records)}


def json_classes(count: int) -> Files:
    """Of CTF 2: that many classes, and one with twice as many labels."""
    u32 = {"type": "fixed-length-unsigned-integer", "length": 32, "byte-order": "little-endian"}

    def one(member: Mapping[str, object]) -> object:
        return {"type": "structure", "member-classes": [{"name": "x", "field-class": member}]}

    header = one(u32 | {"roles": ["event-record-class-id"]})
    fragments: list[object] = [
        {"type": "preamble", "version": 2},
        {"type": "data-stream-class", "event-record-header-field-class": header},
    ]
    labelled = u32 | {"mappings": {f"label{n}": [[n, n]] for n in range(2 * count)}}
    for number in range(count):
        payload = one(u32 if number else labelled)
        fragments.append(
            {"type": "event-record-class", "id": number, "payload-field-class": payload}
        )
    metadata = "".join(f"\x1e{json.dumps(fragment)}\n" for fragment in fragments)
    records = (struct.pack("<IIII", number, 0, 0, number) for number in range(count))
    return {"metadata": metadata.encode(), "s": b"".join(records)}


def stream_files(count: int) -> Files:
    def own(stream: int) -> bytes:
        return packet(b"".join(record(turn * count + stream) for turn in range(20)), stream)

    return {"metadata": PLAIN} | {f"s{stream}": own(stream) for stream in range(count)}


def trace_folders(count: int) -> Files:
    files = {"metadata": PLAIN, "s": packet(record(1))}
    return {f"t{trace}/{name}": files[name] for trace in range(count) for name in files}


def damaged_packets(count: int) -> Files:
    pairs = (packet(record(turn) * 8) + packet(record(turn) * 8)[:-5] for turn in range(count))
    return {"metadata": PLAIN, "s": b"".join(pairs)}


def damaged_events(count: int) -> Files:
    def stretch(turn: int) -> bytes:
        return b"".join(record(1000 * turn + 7 * step, step) for step in range(100)) + b"\xfe\xfd"

    metadata = tsdl(event("u32 x;"), has_packets=False)
    return {"metadata": metadata, "s": b"".join(map(stretch, range(count)))}


@dataclass
class Growth:
    name: str
    files: Callable[[int], Files]
    usual: int
    commands: tuple[str, ...]
    status: int = 0


GROWTHS = [
    Growth("Event classes", classes, 500, ("print", "stats")),
    Growth("Enumeration labels", labels, 1000, ("print",)),
    Growth("Classes in CTF 2", json_classes, 500, ("print",)),
    Growth("Stream files", stream_files, 100, ("print", "stats")),
    Growth("Traces", trace_folders, 100, ("print", "stats")),
    Growth("Streams of a capture", many_streams, 100, ("capture",)),
    Growth("Damaged packets", damaged_packets, 300, ("print", "info", "capture"), 1),
    Growth("Damaged events", damaged_events, 20, ("print", "capture"), 1),
]


def command_on(files: Files, name: str, programs: Path, scratch: Path) -> Command:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    for path, content in files.items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_bytes(content)
    if name != "capture":
        return [programs / "ctf", name, folder]
    link: Command = ["--file", folder / "s", "--metadata", folder / "metadata"]
    return [programs / "hw-bridge", name, *link, "-o", folder / "out"]


def refusals(programs: Path, scratch: Path, faults: list[str]) -> Iterator[list[str]]:
    for case in EXCESSES:
        name = "capture" if case.is_captured else "check"
        command = command_on(case.files(), name, programs, scratch)
        done = run(capped(command), status=None)
        if case.message not in done.output.replace(",", "") or done.status not in (0, 1):
            faults.append(f"{case.name}: no refusal with `{case.message}`:\n{done.output[:2000]}")
        yield [case.name, f"{done.seconds:.2f}", f"{done.peak_mib:.0f}"]


def growths(programs: Path, scratch: Path, faults: list[str]) -> list[list[str]]:
    def measure(work: tuple[Growth, str]) -> list[str]:
        case, name = work
        least, usual, tenfold = (
            count_instructions(
                command_on(case.files(count), name, programs, scratch),
                0 if name == "capture" else case.status,
            )
            for count in (1, case.usual, 10 * case.usual)
        )
        growth = (tenfold - least) / (usual - least)
        if growth > MOST_GROWTH:
            faults.append(
                f"{case.name}: {name} takes {growth:.1f} times the work for tenfold input"
            )
        return [case.name, name, str(case.usual), f"{growth:.1f}"]

    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(measure, [(case, name) for case in GROWTHS for name in case.commands]))


def long_arrays(programs: Path, scratch: Path, faults: list[str]) -> None:
    """Around damage every offset is scanned, so a wrong length must not cost a walk."""

    def cost(array: str, length: int, tail: int, status: int) -> int:
        metadata = tsdl(event(f"u32 n; u32 zero; {array};"))
        files = {"metadata": metadata, "s": packet(record(1, length) + bytes(4 + tail)) * 20}
        return count_instructions(command_on(files, "info", programs, scratch), status)

    empty = "u8 rows[n][zero]"
    if cost(empty, 60_000, 0, 0) > 2 * cost(empty, 2, 0, 0):
        faults.append("A scan walks elements of no size.")
    if cost("string x[n]", 60_000, 30_000, 1) > 2 * cost("u8 x[n]", 60_000, 30_000, 1):
        faults.append("A scan walks an array that cannot fit.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder of `ctf` and `hw-bridge`")
    programs, faults = parser.parse_args().programs, list[str]()
    with tempfile.TemporaryDirectory() as name:
        print_table(
            ["Past the limit on   ", "Seconds", "MiB"], refusals(programs, Path(name), faults)
        )
        long_line(programs, Path(name))
        long_arrays(programs, Path(name), faults)
        titles = ["Ten times the       ", "Command", "From", "Instructions"]
        print_table(titles, growths(programs, Path(name), faults))
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
