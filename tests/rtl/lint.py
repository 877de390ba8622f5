"""Runs Verilator's lint, with every warning, on all the Verilog and on generated modules."""

import sys
import tempfile
import unittest
from pathlib import Path

from probes import DESCRIPTIONS, Probes
from tools import BENCHES, EXAMPLE, RTL, generate, need, run, search_path


def lint(top: Path, folder: Path, *options: str) -> None:
    language = ["--timing"] if top.parent == BENCHES else ["--default-language", "1364-2005"]
    run("verilator", "--lint-only", "-Wall", *language, *search_path(folder), *options, top)


def main(folder: Path) -> None:
    need("verilator")
    generate(EXAMPLE / "bus.toml", folder)
    for top in (RTL / "ctf_trace_unit.v", RTL / "ctf_ft245_tx.v", EXAMPLE / "example_top.v"):
        lint(top, folder)
    for bench in ("example_bench.v", "ft245_bench.v", "uart_bench.v"):
        lint(BENCHES / bench, folder)
    for link, name in enumerate(DESCRIPTIONS):
        probes = Probes(name)
        probes.write(folder)
        parameters = [f"-GSTIMULUS_BITS={probes.bits}", f"-GLINK={link % 3}"]
        lint(BENCHES / "unit_bench.v", folder, *parameters)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        try:
            main(Path(scratch))
        except unittest.SkipTest:
            pass
        except RuntimeError as error:
            sys.exit(str(error))
