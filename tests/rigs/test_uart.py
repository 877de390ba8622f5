"""A real firmware's UART bytes, through a pseudo-terminal, to two readers and the page."""

import json
import os
import signal
import subprocess
import tempfile
import time
import tty
import unittest
from pathlib import Path

FIRMWARE = Path(os.environ["SHARED"], "cortex-m3")
BIN = Path(os.environ["BIN"])
MAGIC = (0xC1FC1FC1).to_bytes(4, "little")
PACKETS, EVENTS = 167, 3002


def output(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=300).stdout


def bytes_read(process):
    counters = Path(f"/proc/{process.pid}/io").read_text().split()
    return int(counters[counters.index("rchar:") + 1])


def capture_through_pty(raw, trace):
    master, slave = os.openpty()
    tty.setraw(slave)
    link = ["--serial", os.ttyname(slave), "--metadata", FIRMWARE / "metadata"]
    command = [BIN / "hw-bridge", "capture", *link, "-o", trace]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as bridge, open(master, "wb") as board:
        try:
            greeting = bridge.stderr.readline()
            assert greeting.startswith(b"Capturing"), greeting
            expected, deadline = bytes_read(bridge) + len(raw), time.monotonic() + 60
            board.write(raw)
            board.flush()
            while bytes_read(bridge) < expected and time.monotonic() < deadline:
                time.sleep(0.05)
        finally:
            bridge.send_signal(signal.SIGINT)
        summary = bridge.communicate(timeout=60)[1].decode()
    os.close(slave)
    assert bridge.returncode == 0, summary


class Uart(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.trace = cls.folder / "trace"
        cls.raw = (FIRMWARE / "uart-raw.bin").read_bytes()
        capture_through_pty(cls.raw, cls.trace)

    def test_the_stream_is_exactly_the_packets_that_were_sent(self):
        report = json.loads((self.trace / ".hw-bridge/report.json").read_text())
        self.assertEqual((report["packets"], report["received_bytes"]), (PACKETS, len(self.raw)))
        (stream,) = (self.trace / entry["file"] for entry in report["traces"][0]["streams"])
        size = stream.stat().st_size // PACKETS
        sent, start = [], self.raw.find(MAGIC)
        while start >= 0:
            sent.append(self.raw[start : start + size])
            start = self.raw.find(MAGIC, start + size)
        self.assertEqual(stream.read_bytes(), b"".join(sent))

    def test_babeltrace_prints_the_same_lines(self):
        ours = output(BIN / "ctf", "print", self.trace).splitlines()
        self.assertEqual(len(ours), EVENTS)
        self.assertEqual(ours, output("babeltrace2", self.trace).splitlines())

    def test_the_page_shows_the_events(self):
        expected = self.folder / "expected.jsonl"
        expected.write_bytes(output(BIN / "ctf", "print", "--format", "jsonl", self.trace))
        self.assertEqual(len(expected.read_bytes().splitlines()), EVENTS)
        output("node", "tests/browser/finds-events.mjs", self.trace, expected)
