"""A trigger's window of Zephyr's events, which have no packets and no declared clock."""

import os
import re
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

CORPUS = Path(os.environ["SHARED"], "corpus/corpus.tar.xz").resolve()
BIN = Path(os.environ["BIN"]).resolve()
METADATA = "corpus/zephyr-captures/trace_sample1-trimmed/trace/metadata"
ISR_ENTER, ISR_EXIT = 0x1B, 0x1C
MICROSECOND, MILLISECOND = 10**3, 10**6
# Its 32 bits of nanoseconds have wrapped four times by then, and do so again in the window.
LATE = 21_480 * MILLISECOND


class Windows(unittest.TestCase):
    def test_both_readers_give_the_true_times(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

        def output(*command: str | Path) -> str:
            options = {"cwd": folder, "capture_output": True, "text": True, "timeout": 300}
            return subprocess.run(command, check=True, **options).stdout

        output("tar", "-xf", CORPUS, METADATA)
        events = []
        for begin in range(0, 30_000 * MILLISECOND, 10 * MILLISECOND):
            length = (90 if begin == LATE else 9) * MICROSECOND
            events += [(begin, ISR_ENTER), (begin + length, ISR_EXIT)]
        raw = b"".join(struct.pack("<IB", time % 2**32, kind) for time, kind in events)
        (folder / "raw").write_bytes(raw)
        link = ["--file", "raw", "--metadata", METADATA, "-o", "out"]
        trigger = ["--trigger-span", "isr > 50us", "--pre", "100ms", "--post", "20ms"]
        output(BIN / "hw-bridge", "capture", *link, *trigger)

        first, last = LATE - 100 * MILLISECOND, LATE + 90 * MICROSECOND + 20 * MILLISECOND
        expected = [time for time, _ in events if first <= time <= last]
        for reader in ["babeltrace2"], [BIN / "ctf", "print"]:
            text = output(*reader, "--clock-seconds", "out")
            times = ["".join(time) for time in re.findall(r"^\[(\d+)\.(\d+)\]", text, re.MULTILINE)]
            self.assertEqual([*map(int, times)], expected)
