"""The real program on a real USB stack: every byte, also across an unplug in mid-packet."""

import json
import subprocess
import tarfile
import tempfile
import unittest
from pathlib import Path

from bench import BIN, SHARED, read, wait_until
from boards import Acm, Ftdi, VendorBulk
from guest import boot

MAGIC = (0xC1FC1FC1).to_bytes(4, "little")
PACKET, INSTANCE_OFFSET = 512, 21
TORN_BYTES = 200
ZEPHYR = "corpus/zephyr-captures/trace_sample1-trimmed/trace"
COMMANDS = "--send-start go. --send-stop halt."


class Usb(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.guest = cls.enterClassContext(boot(folder))
        simulate = "simulate --metadata metadata --file raw --duration 30s"
        subprocess.run([BIN / "hw-bridge", *simulate.split()], cwd=cls.guest.share, check=True)
        cls.raw = (cls.guest.share / "raw").read_bytes()
        cls.first = cls.raw.index(MAGIC)
        cls.packets = [cls.raw[at : at + PACKET] for at in range(cls.first, len(cls.raw), PACKET)]

    def board(self, kind, **options):
        board = kind(self.guest, **options)
        self.addCleanup(board.remove)
        return board

    def start(self, link, metadata="metadata"):
        self.guest.run("rm -rf out said")
        # The board's end is descriptor 3. Held over a replug, it would swallow the first command.
        capture = f"hw-bridge capture --metadata {metadata} -o out {link} 2>said 3>&-"
        self.guest.run(f"{capture} & bridge=$!")
        self.addCleanup(
            self.guest.attempt, '[ -z "$bridge" ] || { kill -9 $bridge; wait $bridge; }'
        )

    def stop(self):
        status, _ = self.guest.attempt("kill $bridge; wait $bridge")
        self.guest.run("bridge=")
        self.assertEqual(status, 0, self.said())

    def said(self):
        return read(self.guest.share / "said").decode(errors="replace")

    def refusal(self, link, command="{}"):
        # The output is made before the link is opened, so every user must be able to make it.
        self.guest.run("mkdir -p /dev/refused && chmod 777 /dev/refused")
        capture = f"hw-bridge capture --metadata metadata -o /dev/refused/out {link}"
        status, said = self.guest.attempt(command.format(capture))
        self.assertEqual(status, 1, said)
        return said

    def await_commands(self, board, expected):
        wait_until(lambda: board.heard() == expected, lambda: f"{board.heard()}\n{self.said()}")

    def has_captured(self, packets):
        return all(
            read(self.guest.share / f"out/stream_0_{instance}")
            == b"".join(packet for packet in packets if packet[INSTANCE_OFFSET] == instance)
            for instance in (0, 1)
        )

    def await_packets(self, packets):
        wait_until(lambda: self.has_captured(packets), self.said)

    def capture_across_a_replug(self, board):
        """The board is pulled in the middle of one packet, and resumes with the next."""
        torn = len(self.packets) // 2
        before, after = self.packets[:torn], self.packets[torn + 1 :]
        self.await_commands(board, b"go.")
        board.send(self.raw[: self.first + torn * PACKET + TORN_BYTES])
        self.await_packets(before)
        board.unplug()
        board.plug()
        self.await_commands(board, b"go.go.")
        board.send(b"".join(after))
        self.await_packets(before + after)
        self.stop()
        self.await_commands(board, b"go.go.halt.")
        self.assertTrue(self.has_captured(before + after))
        report = json.loads(read(self.guest.share / "out/.hw-bridge/report.json"))
        carried = report["received_bytes"] - report["framing_bytes"]
        self.assertEqual(carried, len(self.raw) - PACKET + TORN_BYTES)
        self.assertEqual((report["unplugs"], report["lost_packets"]), (1, 1))
        return report

    def test_vendor_bulk_is_waited_for_and_survives_a_replug(self):
        board = self.board(VendorBulk)
        self.start(f"--usb {board.selector} --wait {COMMANDS}")
        wait_until(lambda: "Waiting" in self.said(), self.said)
        board.plug()
        self.capture_across_a_replug(board)

    def test_an_ftdi_is_taken_from_its_driver_survives_a_replug_and_is_given_back(self):
        board = self.board(Ftdi)
        board.plug()
        self.guest.wait_for("ls /dev/ttyUSB*")
        self.start(f"--usb {board.selector} --baud 3000000 {COMMANDS}")
        self.await_commands(board, b"go.")
        self.guest.run("! ls /dev/ttyUSB*")
        report = self.capture_across_a_replug(board)
        self.assertGreaterEqual(report["framing_bytes"], report["accepted_bytes"] * 2 // 62)
        self.guest.run("ls /dev/ttyUSB*")

    def test_an_ftdi_as_a_serial_port_survives_a_replug(self):
        board = self.board(Ftdi)
        board.plug()
        self.guest.wait_for("ls /dev/ttyUSB0")
        self.start(f"--serial /dev/ttyUSB0 --baud 1234567 --flow rts-cts --dtr on {COMMANDS}")
        self.capture_across_a_replug(board)

    def test_cdc_acm_is_found_again_under_another_name(self):
        board = self.board(Acm)
        board.plug()
        self.guest.wait_for("ls /dev/ttyACM0")
        # While anything has the old port open, its name is not given out again.
        self.guest.run("exec 4</dev/ttyACM0")
        self.addCleanup(self.guest.run, "exec 4<&-")
        self.start(f"--serial /dev/ttyACM0 {COMMANDS}")
        self.capture_across_a_replug(board)
        self.assertEqual(self.guest.run("ls /dev/ttyACM*").split(), ["/dev/ttyACM1"])

    def test_data_in_a_transfer_that_never_ends_arrives(self):
        board = self.board(VendorBulk)
        board.plug()
        self.start(f"--usb {COMMANDS}")
        self.await_commands(board, b"go.")
        # Whole USB packets, too few to fill a transfer.
        for count in 3, 6:
            board.send(b"".join(self.packets[count - 3 : count]))
            self.await_packets(self.packets[:count])
        self.stop()

    def capture_zephyr(self, board, link, terminator):
        """The board replays what a real one sent."""
        with tarfile.open(SHARED / "corpus/corpus.tar.xz") as corpus:
            metadata = corpus.extractfile(f"{ZEPHYR}/metadata").read()
            events = corpus.extractfile(f"{ZEPHYR}/mytrace.ctf").read()
        (self.guest.share / "zephyr").write_bytes(metadata)
        self.start(f"{link} --preset zephyr", metadata="zephyr")
        wait_until(board.heard, self.said)
        board.send(events)
        streams = self.guest.share / "out"
        wait_until(lambda: list(map(read, streams.glob("stream*"))) == [events], self.said)
        self.stop()
        wait_until(lambda: board.heard().endswith(b"disable" + terminator), board.heard)
        self.assertRegex(board.heard(), rb"\A(enable%b)+disable%b\Z" % (terminator, terminator))

    def test_zephyr_over_usb_gets_bare_commands(self):
        board = self.board(VendorBulk)
        board.plug()
        self.capture_zephyr(board, "--usb", b"")

    def test_zephyr_over_a_serial_port_gets_terminated_commands(self):
        board = self.board(Acm)
        board.plug()
        self.guest.wait_for("ls /dev/ttyACM0")
        self.capture_zephyr(board, "--serial /dev/ttyACM0 --baud 115200", b"\r")

    def test_a_trickle_and_a_flood_both_arrive_whole(self):
        board = self.board(VendorBulk)
        board.plug()
        self.start(f"--usb {COMMANDS}")
        self.await_commands(board, b"go.")
        # Transfers are now cut short while data goes on arriving.
        board.trickle(b"".join(self.packets[:150]))
        board.send(b"".join(self.packets[150:]))
        self.stop()
        self.assertTrue(self.has_captured(self.packets), self.said())

    def test_data_in_the_transfers_that_an_unplug_fails_is_kept(self):
        board = self.board(VendorBulk)
        board.plug()
        self.start(f"--usb {COMMANDS}")
        for plugs in range(1, 4):
            self.await_commands(board, b"go." * plugs)
            board.send_and_unplug(b"".join(self.packets[(plugs - 1) * 5 : plugs * 5]))
            board.plug()
        self.stop()
        self.assertTrue(self.has_captured(self.packets[:15]), self.said())

    def test_the_list_and_the_refusals_say_what_to_do(self):
        self.assertIn("Check the cable", self.refusal("--usb"))
        bulk, ftdi = self.board(VendorBulk, product="Trace\x1b[2Junit"), self.board(Ftdi)
        bulk.plug()
        ftdi.plug()
        self.guest.wait_for("ls /dev/ttyUSB0")
        listed = self.guest.run("su user -c 'hw-bridge list'")
        for link in f"--usb {bulk.selector}", f"--usb {ftdi.selector}", "--serial /dev/ttyUSB0":
            self.assertIn(f"hw-bridge capture {link} ", listed)
        self.assertIn(r"Trace\u{1b}[2Junit", listed)
        for said in self.refusal("--usb"), self.refusal("--usb 1209:0001:OTHER --wait 1s"):
            self.assertIn(f"--usb {bulk.selector}", said)
            self.assertIn(f"--usb {ftdi.selector}", said)
            self.assertNotIn("\x1b", said)
        self.assertIn("--interface 0 --endpoint", self.refusal("--usb 1209:0001 --endpoint 0x8f"))
        self.assertIn("FT232H", self.refusal(f"--usb {ftdi.selector} --bridge ftdi-fifo"))
        self.assertIn("9600", self.refusal("--serial /dev/ttyUSB0 --baud 4000000 --duration 1s"))
        rule = 'ATTR{idVendor}=="1209", ATTR{idProduct}=="0001"'
        self.assertIn(rule, self.refusal(f"--usb {bulk.selector}", "su user -c '{}'"))
        self.assertIn("dialout", self.refusal("--serial /dev/ttyUSB0", "su user -c '{}'"))
        self.start(f"--usb {bulk.selector} {COMMANDS}")
        self.await_commands(bulk, b"go.")
        self.assertIn("busy", self.refusal(f"--usb {bulk.selector}"))
