"""The FT245 adapter alone, between the chip's 60 MHz and clocks that have nothing to do with it."""

import random
import subprocess
import tempfile
import unittest
from pathlib import Path

from tools import TIMEOUT, compile_bench, need

SOURCE = random.Random(245).randbytes(1800)


def setUpModule():
    need("iverilog")


class Ft245(unittest.TestCase):
    def receive(self, megahertz, **parameters):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "source.hex").write_text(SOURCE.hex("\n"))
        parameters |= {"BYTES": len(SOURCE), "HALF_PERIOD": round(500_000 / megahertz)}
        command = compile_bench("ft245_bench", folder, parameters)
        bench = subprocess.run(command, cwd=folder, capture_output=True, timeout=TIMEOUT)
        self.assertEqual(bench.returncode, 0, bench.stdout[-200:])
        return bench.stdout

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
