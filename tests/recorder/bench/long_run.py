"""Records the healthy FreeRTOS example for some minutes of its own time, as a workload.

It takes the folder to write, and the seconds.
"""

import sys
import tempfile
from pathlib import Path

from bench import BIN
from firmware import COUNTED, booted, build, run


def record(trace: Path, seconds: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        program = build(Path(name), "healthy", f"-DSECONDS={seconds}")
        with booted(Path(name), program, *COUNTED) as board:
            board.report()
        source = ["--file", board.sent, "--elf", program]
        run(BIN / "hw-bridge", "capture", *source, "-o", trace, "--force")


if __name__ == "__main__":
    record(Path(sys.argv[1]), int(sys.argv[2]))
