"""Metadata, streams and archives."""

import gzip
import io
import json
import struct
import tarfile
import zipfile
from collections.abc import Mapping

from .case import CAPTURE, MIB, Excess, Files, Growth

MAGIC = 0xC1FC1FC1
PRINT, STATS = "ctf print @", "ctf stats @"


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
    Excess("Streams of a capture", lambda: many_streams(5000), "4096", CAPTURE),
    Excess(
        "Packet from a link",
        lambda: {"metadata": PLAIN, "s": packet(record(1) * 100, size=300 * MIB)},
        "256 MiB",
        CAPTURE,
    ),
]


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


GROWTHS = [
    Growth("Event classes", classes, 500, (PRINT, STATS)),
    Growth("Enumeration labels", labels, 1000, (PRINT,)),
    Growth("Classes in CTF 2", json_classes, 500, (PRINT,)),
    Growth("Stream files", stream_files, 100, (PRINT, STATS)),
    Growth("Traces", trace_folders, 100, (PRINT, STATS)),
    Growth("Streams of a capture", many_streams, 100, (CAPTURE,)),
    Growth("Damaged packets", damaged_packets, 300, (PRINT, "ctf info @", CAPTURE), 1),
    Growth("Damaged events", damaged_events, 20, (PRINT, CAPTURE), 1),
]
