"""Prints Yosys's iCE40 cell counts, as the table in docs/fpga.md."""

import json
import sys
import tempfile
import unittest
from pathlib import Path

from tools import EXAMPLE, RTL, generate, need, run

MODULES = ("bus_trace", "ctf_uart_tx", "ctf_ft245_tx")
COLUMNS = {"LUT4": "SB_LUT4", "Flip-flops": "SB_DFF", "Carry": "SB_CARRY", "4-kbit RAM": "SB_RAM"}


def synthesize(module: str, folder: Path) -> dict[str, int]:
    generate(EXAMPLE / "bus.toml", folder)
    script = f"synth_ice40 -top {module}; check -assert; tee -q -o cells.json stat -json"
    run("yosys", "-q", "-p", script, *sorted(RTL.glob("*.v")), "bus_trace.v", cwd=folder)
    cells = json.loads((folder / "cells.json").read_text())["design"]["num_cells_by_type"]
    return {
        column: sum(count for cell, count in cells.items() if cell.startswith(prefix))
        for column, prefix in COLUMNS.items()
    }


def table(counts: dict[str, dict[str, int]]) -> str:
    rows = [["Module", *COLUMNS]]
    for module, cells in counts.items():
        rows.append([f"`{module}`", *(f"{count:,}" for count in cells.values())])
    head, *body = (f"| {' | '.join(row)} |\n" for row in rows)
    return head + "|---" * len(rows[0]) + "|\n" + "".join(body)


if __name__ == "__main__":
    try:
        need("yosys")
    except unittest.SkipTest:
        sys.exit(1)
    with tempfile.TemporaryDirectory() as scratch:
        print(run("yosys", "-V"))
        print(table({module: synthesize(module, Path(scratch)) for module in MODULES}), end="")
