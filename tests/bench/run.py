"""Runs the decoder beside its peers on the recorded workloads, and prints the ratios.

It fails if a decoder's result is wrong, and never because of a time.
"""

import argparse
import filecmp
import os
import shutil
import sys
from pathlib import Path

import access
import answers
import conversions
import targets
import triggers
import viewer
from measuring import ROUNDS, WORKLOADS, Command, print_table, run


def measure_bridge(trace: Path, programs: Path) -> list[list[str]]:
    """Wall times, since the bridge reads and validates on two threads."""
    stream, scratch = trace / "stream", trace.with_name("scratch")
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir()
    noise, copy, captured = scratch / "noise", scratch / "copy", scratch / "trace"
    with noise.open("wb") as file:
        while (missing := stream.stat().st_size - file.tell()) > 0:
            file.write(os.urandom(min(missing, 1 << 20)))
    bridge: Command = [programs / "hw-bridge", "capture", "--metadata", trace / "metadata"]
    rounds = []
    for _ in range(ROUNDS):
        peer = run(["cp", "--reflink=never", stream, copy])
        copy.unlink()
        valid = run([*bridge, "--file", stream, "-o", captured])
        if not filecmp.cmp(stream, captured / "stream_0", shallow=False):
            sys.exit("the capture differs from its input")
        shutil.rmtree(captured)
        rounds.append([peer, valid, run([*bridge, "--file", noise, "-o", captured], status=1)])
        shutil.rmtree(captured)
    shutil.rmtree(scratch)
    peer, *ours = (min(runs, key=lambda run: run.seconds) for runs in zip(*rounds, strict=True))
    return [
        [name, f"{best.seconds / peer.seconds:.1f}x", f"{best.peak_mib:.1f} MiB"]
        for name, best in zip([trace.name, "random bytes"], ours, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", type=Path, help="the folder that they were recorded in")
    parser.add_argument("programs", type=Path, help="the folder of the release builds")
    parser.add_argument("--wasi", type=Path, help="sum-integers, built for WASI")
    arguments = parser.parse_args()
    workloads, programs = arguments.workloads, arguments.programs
    targets.report(workloads, programs, arguments.wasi)
    traces = [workloads / name for name in WORKLOADS]
    access.report(traces, programs)
    viewer.report_opening([*traces, workloads / "board"], programs)
    conversions.report(workloads / "lttng-mixed", programs)
    titles = ["hw-bridge capture --file", "Time / cp", "Memory  "]
    print_table(titles, measure_bridge(workloads / "barectf-fixed", programs))
    answers.report(workloads, programs)
    triggers.report(workloads, programs)
    print(f"\nEach sum equals its peer's. Times are the best of up to {ROUNDS} rounds.")


if __name__ == "__main__":
    main()
