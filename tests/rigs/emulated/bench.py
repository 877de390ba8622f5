"""What the emulated rigs share: their tools, and waiting for something to happen."""

import os
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

BIN = Path(os.environ["BIN"]).resolve()
SHARED = Path(os.environ["SHARED"]).resolve()
TOOLS = Path(os.environ["RIG_TOOLS"]).resolve()
ROOT = TOOLS / "root"
LIBRARIES = [ROOT / "usr/lib/x86_64-linux-gnu", ROOT / "lib/x86_64-linux-gnu"]
ENVIRONMENT = {
    **os.environ,
    "LD_LIBRARY_PATH": os.pathsep.join(map(str, LIBRARIES)),
    "QEMU_MODULE_DIR": str(LIBRARIES[0] / "qemu"),
}
# It only ends a run that hangs: no test measures time.
PATIENCE = 120


def wait_until(condition, failure):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(failure())
        time.sleep(0.05)


def read(path):
    return path.read_bytes() if path.exists() else b""


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def qemu(system, *arguments, **options):
    firmware = ["-L", ROOT / "usr/share/qemu", "-L", ROOT / "usr/share/seabios"]
    bare = ["-nodefaults", "-display", "none", "-nic", "none", "-no-reboot"]
    program = ROOT / f"usr/bin/qemu-system-{system}"
    return running([program, *firmware, *bare, *arguments], env=ENVIRONMENT, **options)
