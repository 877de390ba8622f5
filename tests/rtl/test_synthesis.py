"""What Yosys makes of the unit and its adapters."""

import tempfile
import unittest
from pathlib import Path

from cells import MODULES, synthesize, table
from tools import ROOT, need, run


class Synthesis(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        need("yosys")
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.counts = {module: synthesize(module, folder) for module in MODULES}

    def test_the_buffers_are_block_ram(self):
        # Rows of 3 + 30 + 64 bits take 7 blocks of 256 by 16, and two packets take 2 of 512 by 8.
        self.assertEqual(self.counts["bus_trace"]["4-kbit RAM"], 9)
        self.assertEqual(self.counts["ctf_ft245_tx"]["4-kbit RAM"], 1)

    def test_the_manual_has_the_cell_counts(self):
        manual = (ROOT / "docs/fpga.md").read_text()
        version = " ".join(run("yosys", "-V").split()[:2])
        if version not in manual:
            self.skipTest(f"the manual's counts are not those of {version}")
        expected = table(self.counts)
        self.assertTrue(expected in manual, f"docs/fpga.md should have:\n{expected}")
