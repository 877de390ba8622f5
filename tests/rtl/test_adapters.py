"""The adapters alone."""

import random
import subprocess
import tempfile
import unittest
from pathlib import Path

from tools import TIMEOUT, compile_bench, need

SOURCE = random.Random(245).randbytes(1800)


def setUpModule():
    need("iverilog")


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def simulate(self, bench, **parameters):
        command = compile_bench(bench, self.folder, parameters)
        result = subprocess.run(command, cwd=self.folder, capture_output=True, timeout=TIMEOUT)
        self.assertEqual(result.returncode, 0, result.stdout[-200:])
        return result.stdout


class Uart(Case):
    def test_a_reset_at_any_moment_spoils_only_the_byte_that_it_cuts(self):
        self.assertRegex(self.simulate("uart_bench"), rb"\A(ok.?){49}\Z")


class Ft245(Case):
    """Between the chip's 60 MHz and clocks that have nothing to do with it."""

    def receive(self, megahertz, **parameters):
        (self.folder / "source.hex").write_text(SOURCE.hex("\n"))
        parameters |= {"BYTES": len(SOURCE), "HALF_PERIOD": round(500_000 / megahertz)}
        return self.simulate("ft245_bench", **parameters)

    def test_no_byte_is_lost_or_doubled(self):
        for megahertz in (11.3, 59.9, 60.1, 247):
            with self.subTest(megahertz=megahertz):
                self.assertEqual(self.receive(megahertz), SOURCE)

    def test_bytes_wait_for_the_chips_clock(self):
        self.assertEqual(self.receive(97, CLOCK_START=5_000_000), SOURCE)

    def test_a_reset_of_one_cycle_cuts_the_stream_and_adds_nothing(self):
        for megahertz in (23, 247):
            with self.subTest(megahertz=megahertz):
                received = self.receive(megahertz, RESET_AFTER=250)
                cut = len(received) - len(SOURCE)
                self.assertIn(cut, range(200, 252))
                self.assertEqual(received, SOURCE[:cut] + SOURCE)

    def test_a_reset_without_the_chips_clock_empties_the_fifo(self):
        self.assertEqual(self.receive(97, CLOCK_START=5_000_000, RESET_AFTER=10), SOURCE)
