"""ELF files, and dumps of memory."""

import struct
from array import array
from collections.abc import Sequence

from .case import GIB, MIB, AnyFiles, Excess, Growth, Sparse
from .traces import MAGIC, PLAIN, event, packet, record, tsdl

PROGBITS, SYMTAB, STRTAB = 1, 2, 3
OBJECT, FUNCTION = 0x11, 0x12
HEADER_BYTES = 52
BUFFER_ADDRESS = 0x2000_0000
UUID = struct.pack("<4I", 1, 1000, 2, 3)
MARK = b"CTFRECR\xc1"
METADATA = b"""/* CTF 1.8 */
typealias integer { size = 8; } := u8; typealias integer { size = 16; } := u16;
typealias integer { size = 32; } := u32; typealias integer { size = 64; } := u64;
trace { major = 1; minor = 8; byte_order = le; uuid = "${uuid}";
    packet.header := struct { u32 magic; u8 uuid[16]; }; };
env { tracer_name = "ctf_recorder"; };
stream { event.header := struct { u32 id; };
    packet.context := struct { u16 content_size; u16 packet_size; u64 timestamp_begin;
        u64 timestamp_end; u32 packet_seq_num; u32 events_discarded; }; };
event { name = "tick"; id = 1; };
"""

# Its name, its type and its bytes.
Section = tuple[bytes, int, bytes]


def symbol(name: int, address: int, size: int = 4, kind: int = FUNCTION) -> bytes:
    return struct.pack("<IIIBBH", name, address, size, kind, 0, 3)


def elf(symbols: bytes, names: bytes, more: Sequence[Section] = (), count: int = 0) -> bytes:
    """The number of sections is in the first one's header, where it can be any `count`."""
    sections = [(b".symtab", SYMTAB, symbols), (b".strtab", STRTAB, names), *more]
    titles = b"".join(title.ljust(16, b"\0") for title, _, _ in sections)
    sections.append((b"", STRTAB, titles))
    count = count or len(sections) + 1
    table, offset = (
        [struct.pack("<10I", 0, 0, 0, 0, 0, count, len(sections), 0, 0, 0)],
        HEADER_BYTES,
    )
    for number, (_, kind, content) in enumerate(sections):
        table.append(struct.pack("<10I", 16 * number, kind, 0, 0, offset, len(content), 2, 0, 1, 0))
        offset += len(content)
    fields = struct.pack("<HHIIIIIHHHHHH", 2, 0, 1, 0, 0, offset, 0, 52, 0, 0, 40, 0, 0xFFFF)
    contents = (content for _, _, content in sections)
    return b"".join([b"\x7fELF\x01\x01\x01".ljust(16, b"\0"), fields, *contents, *table])


def firmware(sites: bytes = b"", buffer_bytes: int = 1024, symbols: bytes = b"") -> bytes:
    """With the recorder."""
    names = b"\0ctf_recorder_identity\0ctf_recorder\0"
    own = symbol(1, 0, 20, OBJECT) + symbol(23, BUFFER_ADDRESS, buffer_bytes, OBJECT)
    contents = {b".rodata": bytes(4) + UUID, b".ctf_metadata": METADATA, b".ctf_sites": sites}
    return elf(own + symbols, names, [(name, PROGBITS, contents[name]) for name in contents])


def functions(count: int, size: int = 4) -> bytes:
    """In no order, and all with one name."""
    words = array("I", symbol(1, 0, size)) * count
    words[1::4] = array("I", (0x1_0000 + 4 * (at * 7_368_787 % count) for at in range(count)))
    return words.tobytes()


def named_by(program: bytes | Sparse, events: int = 1) -> AnyFiles:
    records = b"".join(record(at, 0x1_0000 + 4 * at) for at in range(events))
    return {"t/metadata": tsdl(event("u32 pc;")), "t/s": packet(records), "a.elf": program}


def sites(count: int) -> bytes:
    return b"".join(b'1 %d "span %d"\0' % (number, number) for number in range(count))


def recorder_packet(number: int, uuid: bytes = UUID) -> bytes:
    context = struct.pack("<HHQQII", 8 * 52, 8 * 52, number, number, number, 0)
    return struct.pack("<I", MAGIC) + uuid + context + struct.pack("<I", 1)


def buffer(count: int) -> bytes:
    """The recorder's, once it has wrapped."""
    packets = b"".join(recorder_packet((at + count // 2) % count) for at in range(count))
    return head(16 + len(packets)) + packets


def head(size: int) -> bytes:
    return MARK + struct.pack("<II", size, 0)


def dump(memory: bytes, size: int = 0, program: bytes = b"") -> AnyFiles:
    return {
        "a.elf": program or firmware(),
        "ram": Sparse(bytes(64) + memory, size or 64 + len(memory)),
    }


def ring(count: int) -> AnyFiles:
    """Of another tracer."""
    numbers = ((at + count // 2) % count for at in range(count))
    packets = (packet(struct.pack("<Q", number) + record(number)) for number in numbers)
    metadata = tsdl(event("u32 x;"), "u64 timestamp_begin;")
    return {"metadata": metadata, "s": b"".join(packets)}


def magic_numbers(count: int) -> AnyFiles:
    return {
        "metadata": PLAIN,
        "s": bytes(64) + struct.pack("<I", MAGIC) * count + packet(record(1)),
    }


NAMED = "ctf print @/t --elf @/a.elf"
FILTERED = f"{NAMED} --filter pc==main"
DUMPED = "ctf info @/ram --metadata @/a.elf"
DESCRIBED = "ctf metadata @/a.elf"
SYMBOLS = 4_000_000
LONG_NAME = b"\0" + b"n" * 4000 + b"\0"

EXCESSES = [
    Excess("Endless ELF file", lambda: named_by(b""), "a device", "ctf print @/t --elf /dev/zero"),
    Excess(
        "Sections",
        lambda: named_by(Sparse(elf(functions(1), b"\0f\0", count=1 << 27), 10 * GIB)),
        "134217728 sections",
        NAMED,
    ),
    Excess("Symbol table", lambda: named_by(elf(bytes(129 * MIB), b"")), "128 MiB", NAMED),
    Excess(
        "Symbols",
        lambda: named_by(elf(symbol(1, 4) * (8 * MIB), b"\0f\0")),
        f"{SYMBOLS} functions",
        NAMED,
    ),
    Excess(
        "Symbols, under",
        lambda: dump(buffer(1), program=firmware(symbols=functions(SYMBOLS - 2))),
        "ram",
        DUMPED,
    ),
    Excess(
        "Names of symbols",
        lambda: named_by(elf(functions(1_000_000), LONG_NAME)),
        "256 MiB",
        FILTERED,
    ),
    Excess(
        "Section of the recorder", lambda: {"a.elf": firmware(bytes(17 * MIB))}, "16 MiB", DESCRIBED
    ),
    Excess("Sites", lambda: {"a.elf": firmware(sites(700_000))}, "50000 spans", DESCRIBED),
    Excess("Dump", lambda: dump(buffer(9), GIB + 1), "1 GiB", DUMPED),
    Excess(
        "Buffer in a dump",
        lambda: dump(head(65 * MIB) + buffer(9)[16:], 66 * MIB),
        "64 MiB",
        DUMPED,
    ),
    Excess("Buffer in a dump, under", lambda: dump(buffer(64 * MIB // 52 - 1)), "1290554", DUMPED),
    Excess("Marks in a dump", lambda: dump(head(64 * MIB) * (4 * MIB)), "first 8 marks", DUMPED),
    Excess("Packets of a ring", lambda: ring((1 << 20) + 1), "1048576 packets", "ctf info @"),
    Excess(
        "Magic numbers in a dump",
        lambda: magic_numbers(4 * MIB),
        "skipped 16777280 bytes",
        "ctf info @",
    ),
]

GROWTHS = [
    Growth(
        "Overlapping symbols",
        lambda n: named_by(elf(functions(n, 1 << 30), b"\0f\0"), n),
        2000,
        (NAMED,),
    ),
    Growth(
        "Sections",
        lambda n: named_by(elf(functions(1), b"\0f\0", [(b".a", PROGBITS, b"")] * n)),
        2000,
        (NAMED,),
    ),
    Growth("Sites", lambda n: dump(buffer(1), program=firmware(sites(n))), 200, (DUMPED,)),
    Growth("Packets in a dump", lambda n: dump(buffer(n)), 500, (DUMPED,)),
    Growth("Packets of a ring", ring, 500, ("ctf info @",)),
    Growth("Magic numbers in a dump", magic_numbers, 2000, ("ctf info @",), 1),
]
