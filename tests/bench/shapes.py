"""Workloads of other shapes than the recorded ones. Those that are drawn are the same each time."""

import argparse
import random
import shutil
import struct
import tarfile
from collections.abc import Iterator
from pathlib import Path

KERNEL = "corpus/tracecompass/synctraces-scp_src/trace"
LARGE_METADATA = "corpus/tracecompass/uneven-streams-metadata-only/trace"
# Where a packet of that kernel trace has its two times and its two sizes.
KERNEL_CONTEXT = 24
KERNEL_EVENTS = 110_771
# This many events are drawn, and then repeated. No branch predictor learns so many.
DRAWN_EVENTS = 100_000
# A repeat is later by a multiple of this, so that timestamps of 32 bits stay as they are.
WRAP = 1 << 32
PACKET_BYTES = 4096
PACKET_HEAD = struct.Struct("<IIIQ")
# By their codes in `struct`.
FIELD_TYPES = {"B": "u8", "H": "u16", "I": "u32", "i": "s32", "20s": "name"}

PRELUDE = """/* CTF 1.8 */
typealias integer { size = 8; } := u8;
typealias integer { size = 16; } := u16;
typealias integer { size = 32; } := u32;
typealias integer { size = 32; signed = true; } := s32;
typealias integer { size = 64; } := u64;
typealias integer { size = 8; encoding = ASCII; } := letter;
typedef letter name[20];
"""
# As Zephyr's: no packets, and the time before the id.
BARE = """trace { major = 1; minor = 8; byte_order = le; };
stream { event.header := struct { u32 timestamp; u8 id; }; };
"""
PACKETS = """trace {
  major = 1; minor = 8; byte_order = le;
  packet.header := struct { u32 magic; };
};
stream {
  packet.context := struct { u32 packet_size; u32 content_size; u64 timestamp_begin; };
  event.header := struct { u32 timestamp; u8 id; };
};
"""

Event = tuple[int, bytes]


def fresh(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def unpack(corpus: Path, homes: dict[str, Path]) -> None:
    """Copies the files of each of these traces into its folder."""
    with tarfile.open(corpus) as archive:
        for member in archive:
            trace, _, name = member.name.rpartition("/")
            if trace in homes and (file := archive.extractfile(member)):
                (homes[trace] / name).write_bytes(file.read())


def repeat_kernel(stream: Path, times: int) -> None:
    data = bytearray(stream.read_bytes())
    places: list[int] = []
    start = 0
    while start < len(data):
        begin, end, _, bits = struct.unpack_from("<4Q", data, start + KERNEL_CONTEXT)
        end_at = start + KERNEL_CONTEXT + 8
        places += [end_at - 8, end_at]
        # An extended header has the id 65535, then the real one, and then the whole time.
        at = start
        while (at := data.find(b"\xff\xff", at + 1, start + bits // 8 - 14)) > 0:
            real, time = struct.unpack_from("<IQ", data, at + 2)
            if real < 1 << 16 and begin <= time <= end:
                places.append(at + 6)
        start += bits // 8
        # This tracer lets a packet end after the next begins, which Babeltrace refuses.
        if start < len(data):
            data[end_at : end_at + 8] = data[start + KERNEL_CONTEXT : start + KERNEL_CONTEXT + 8]
    values = [int.from_bytes(data[at : at + 8], "little") for at in places]
    step = ((max(values) - min(values)) // WRAP + 1) * WRAP
    with stream.open("wb") as file:
        for repeat in range(times):
            for at, value in zip(places, values, strict=True):
                struct.pack_into("<Q", data, at, value + repeat * step)
            file.write(data)


def draw_events(rng: random.Random, classes: list[list[str]], count: int) -> Iterator[Event]:
    for time in sorted(rng.sample(range(WRAP), count)):
        codes = classes[number := rng.randrange(len(classes))]
        values = (
            b"thread_%d" % rng.randrange(30)
            if code == "20s"
            else rng.getrandbits(8 * struct.calcsize(code) - 1)
            for code in codes
        )
        yield time, struct.pack("<IB" + "".join(codes), time, number, *values)


def fill_packets(events: Iterator[Event]) -> list[tuple[int, bytearray]]:
    """The first time and the events of each."""
    packets: list[tuple[int, bytearray]] = []
    for time, data in events:
        if not packets or PACKET_HEAD.size + len(packets[-1][1]) + len(data) > PACKET_BYTES:
            packets.append((time, bytearray()))
        packets[-1][1].extend(data)
    return packets


def draw(folder: Path, events: int, streams: int, classes: int, has_packets: bool = True) -> None:
    """Streams take turns at random. Classes are equally likely, and alike in size on average."""
    rng = random.Random(1)
    layouts = [
        [[*FIELD_TYPES][(number + field * (number // 5)) % 5] for field in range(1 + number % 4)]
        for number in range(classes)
    ]
    text = PRELUDE + (PACKETS if has_packets else BARE)
    for number, codes in enumerate(layouts):
        fields = "".join(f"{FIELD_TYPES[code]} f{index}; " for index, code in enumerate(codes))
        text += f'event {{ id = {number}; name = "e{number}"; fields := struct {{ {fields}}}; }};\n'
    (fresh(folder) / "metadata").write_text(text)
    drawn = min(events, DRAWN_EVENTS)
    for stream in range(streams):
        packets = fill_packets(draw_events(rng, layouts, drawn // streams))
        with (folder / f"stream_{stream}").open("wb") as file:
            for repeat in range(events // drawn):
                for time, data in packets:
                    bits = 8 * (PACKET_HEAD.size + len(data))
                    head = PACKET_HEAD.pack(0xC1FC1FC1, bits, bits, time + repeat * WRAP)
                    file.write(head + data if has_packets else data)


def make(home: Path, corpus: Path, events: int) -> None:
    kernel = fresh(home / "lttng-kernel")
    unpack(corpus, {KERNEL: kernel, LARGE_METADATA: fresh(home / "large-metadata")})
    repeat_kernel(kernel / "channel0_0", max(1, events // KERNEL_EVENTS))
    draw(home / "zephyr-like", events, 1, 40, has_packets=False)
    for streams, classes in [(1, 20), (1, 200), (10, 20), (64, 20), (100, 20)]:
        draw(home / f"drawn-{streams}x{classes}", events, streams, classes)
    draw(home / "drawn-tenth", events // 10, 1, 20)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path, help="the folder to make them in")
    parser.add_argument("corpus", type=Path, help="the archive of public traces")
    parser.add_argument("events", type=int, help="about how many each has")
    make(**vars(parser.parse_args()))
