"""Runs a bench into hw-bridge through a pseudo-terminal, and reads the trace with both readers."""

import json
import os
import re
import select
import struct
import subprocess
import time
import tty
import zlib
from collections import namedtuple
from pathlib import Path

from tools import TIMEOUT, attempt

BIN = Path(os.environ["BIN"]).resolve()
HEADER = struct.Struct("<I16sBIIQQI6sBII")

Event = namedtuple("Event", "cycle name fields")
Packet = namedtuple("Packet", "size begin end sequence discarded")


def capture(simulation, folder):
    """Gives hw-bridge's report. The bytes of the link are left in the file `raw`."""
    master, slave = os.openpty()
    tty.setraw(slave)
    link = ["--serial", os.ttyname(slave), "--record", "raw"]
    command = [BIN / "hw-bridge", "capture", *link, "--metadata", "metadata", "-o", "trace"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as bridge:
        try:
            greeting = bridge.stderr.readline()
            assert greeting.startswith("Capturing"), greeting
            bench = subprocess.run(simulation, cwd=folder, stdout=master, timeout=TIMEOUT)
            # Hanging up would throw away what the bridge has yet to read.
            deadline = time.monotonic() + TIMEOUT
            while select.select([slave], [], [], 0)[0] and time.monotonic() < deadline:
                time.sleep(0.01)
        finally:
            os.close(master)
            os.close(slave)
        summary = bridge.communicate(timeout=TIMEOUT)[1]
    assert bench.returncode == 0, (folder / "raw").read_bytes()[-200:]
    assert bridge.returncode == 0, summary
    return json.loads((folder / "trace/.hw-bridge/report.json").read_text())


def read(*command, gaps=0):
    """Gives the lines of output, and the sum of the losses. The only other warnings are `gaps`."""
    result = attempt(*command)
    assert result.returncode == 0, result.stderr
    lost = 0
    warnings = [line for line in result.stderr.splitlines() if "the capture took out" not in line]
    assert len(result.stderr.splitlines()) - len(warnings) == gaps, result.stderr
    for warning in warnings:
        count = re.search(r"discarded (\d+) events?\b", warning)
        assert count, warning
        lost += int(count[1])
    return result.stdout.splitlines(), lost


def read_with_ctf(trace, gaps=0):
    lines, lost = read(BIN / "ctf", "print", "--format", "jsonl", trace, gaps=gaps)
    events = []
    for event in map(json.loads, lines):
        fields = {
            name: value["value"] if isinstance(value, dict) else value
            for name, value in event.get("payload", {}).items()
        }
        events.append(Event(event["cycles"], event["name"], fields))
    return events, lost


def read_with_babeltrace(trace):
    lines, lost = read("babeltrace2", "--clock-cycles", "--no-delta", trace)
    events = []
    for line in lines:
        cycle, name, payload = re.fullmatch(r"\[(\d+)\] (\w+): \{.*?\}(.*)", line).groups()
        fields = re.findall(r"(\w+) = (?:\(.*?container = )?(-?\w+)", payload)
        events.append(Event(int(cycle), name, {name: int(value, 0) for name, value in fields}))
    return events, lost


def packets(trace):
    """The headers, with both CRCs held to zlib's."""
    (stream,) = trace.glob("stream*")
    data, found = stream.read_bytes(), []
    while data:
        *_, bits, _, begin, end, sequence, discarded, scheme, checksum, header_crc = (
            HEADER.unpack_from(data)
        )
        packet, data = data[: bits // 8], data[bits // 8 :]
        assert (scheme, checksum) == (3, zlib.crc32(packet[HEADER.size :]))
        assert header_crc == zlib.crc32(packet[: HEADER.size - 4])
        found.append(Packet(len(packet), begin, end, sequence, int.from_bytes(discarded, "little")))
    return found
