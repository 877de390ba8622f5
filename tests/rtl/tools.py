"""Where the Verilog is, and how the tools are run on it."""

import os
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RTL = ROOT / "hw-bridge/rtl"
EXAMPLE = RTL / "example"
BENCHES = ROOT / "tests/rtl/benches"
TIMEOUT = 600


def need(*tools: str) -> None:
    """Each tool's Debian package has its name."""
    if missing := " ".join(tool for tool in tools if not shutil.which(tool)):
        message = f"this needs {missing}. Install as root (Debian: apt-get install {missing})."
        if os.environ.get("CI") == "true":
            raise RuntimeError(message)
        print(f"*** SKIPPED: {message} ***", file=sys.stderr)
        raise unittest.SkipTest(message)


def attempt(*command: str | Path, cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT, cwd=cwd)


def run(*command: str | Path, cwd: Path | None = None) -> str:
    """The output of a command that must succeed without a warning."""
    result = attempt(*command, cwd=cwd)
    if result.returncode or result.stderr:
        raise RuntimeError(f"{command[0]} ended with {result.returncode}:\n{result.stderr}")
    return result.stdout


def generate(description: Path, folder: Path) -> None:
    run(sys.executable, RTL / "generate", description, folder)


def search_path(folder: Path) -> list[str]:
    """Options, for both Icarus and Verilator, to find each module in the file of its name."""
    libraries = (RTL, EXAMPLE, BENCHES, folder)
    return [f"-I{folder}", *(word for path in libraries for word in ("-y", str(path)))]


def compile_bench(bench: str, folder: Path, parameters: dict[str, int]) -> list[str | Path]:
    """Gives the command that runs it."""
    program = folder / f"{bench}.vvp"
    overrides = [f"-P{bench}.{name}={value}" for name, value in parameters.items()]
    options = ["-g2005", *search_path(folder), *overrides]
    run("iverilog", *options, "-o", program, BENCHES / f"{bench}.v")
    return ["vvp", "-n", program]
