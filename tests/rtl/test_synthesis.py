"""What Yosys makes of the unit and its adapters."""

import tempfile
import unittest
from pathlib import Path

from cells import COLUMNS, MODULES, synthesize, table
from tools import ROOT, need, run


def stated_counts(manual: str, module: str) -> dict[str, int]:
    (row,) = (line for line in manual.splitlines() if line.startswith(f"| `{module}` | "))
    cells = row.strip("| ").split(" | ")[1:]
    return dict(zip(COLUMNS, (int(cell.replace(",", "")) for cell in cells), strict=True))


def allowed_difference(column: str, stated: int) -> int:
    """The design fixes its memories, and nearly fixes its registers. Logic is up to the mapper."""
    return {"4-kbit RAM": 0, "Flip-flops": 2 + stated // 10}.get(column, 8 + stated // 4)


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
        """Exactly with the manual's Yosys. Another maps logic differently, but not by much."""
        manual = (ROOT / "docs/fpga.md").read_text()
        version = " ".join(run("yosys", "-V").split()[:2])
        is_same_yosys = f"{version} " in manual
        advice = f"with {version}, docs/fpga.md should have:\n{table(self.counts)}"
        for module, counts in self.counts.items():
            stated = stated_counts(manual, module)
            for column, count in counts.items():
                with self.subTest(module=module, column=column):
                    slack = 0 if is_same_yosys else allowed_difference(column, stated[column])
                    self.assertAlmostEqual(count, stated[column], delta=slack, msg=advice)
