"""What a user does with the programs, once they are installed."""

import os
import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
# Of what make and the checkout set, a user's shell has nothing.
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if name not in ("CTF_VIEWER_HTML", "MAKEFLAGS", "MAKELEVEL", "PROFILE", "CARGO_TARGET_DIR")
}


def run(*command, cwd, status=0, **variables):
    """Returns both outputs."""
    done = subprocess.run(
        command,
        cwd=cwd,
        env=ENVIRONMENT | {name: str(value) for name, value in variables.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert done.returncode == status, f"{command} ended with {done.returncode}:\n{done.stdout}"
    return done.stdout


def capture_and_print(programs, folder):
    """Leaves `trace` in the folder."""
    bridge, files = programs / "hw-bridge", ["--metadata", "metadata", "--file", "raw"]
    run(bridge, "simulate", *files, "--duration", "50ms", cwd=folder)
    run(bridge, "capture", *files, "-o", "trace", cwd=folder)
    return run(programs / "ctf", "print", "trace", cwd=folder)
