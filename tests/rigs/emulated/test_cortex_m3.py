"""barectf firmware, built here, captured over the UART of an emulated Cortex-M3."""

import json
import tempfile
import unittest
from pathlib import Path

from bench import BIN, PATIENCE, SHARED, read, running, wait_until
from cortex_m3 import booted, build

FIRMWARE = SHARED / "cortex-m3"
MAGIC = (0xC1FC1FC1).to_bytes(4, "little")
PACKET, PACKETS, EVENTS = 512, 167, 3002


class CortexM3(unittest.TestCase):
    def test_every_packet_that_the_firmware_sends_is_captured(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        build(FIRMWARE, folder)
        board, port = self.enterContext(booted(folder, "-S"))

        link = ["--serial", port, "--metadata", "metadata", "-o", "trace"]
        with open(folder / "said", "wb") as said:
            command = [BIN / "hw-bridge", "capture", *link]
            bridge = self.enterContext(running(command, cwd=folder, stderr=said))

        def said():
            return read(folder / "said").decode(errors="replace")

        def captured():
            return b"".join(map(read, folder.glob("trace/stream_*")))

        # What the board sends before the port is open is lost, as on a bench.
        wait_until(lambda: "Capturing" in said(), said)
        board.stdin.write(b"cont\n")
        wait_until(lambda: len(captured()) >= PACKETS * PACKET, said)
        bridge.terminate()
        self.assertEqual(bridge.wait(PATIENCE), 0, said())

        sent = read(folder / "sent")
        self.assertEqual(captured(), sent[sent.index(MAGIC) :])
        report = json.loads(read(folder / "trace/.hw-bridge/report.json"))
        self.assertEqual((report["packets"], report["events"]), (PACKETS, EVENTS))
