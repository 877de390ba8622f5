"""Runs the decoder beside its peers on the recorded workloads, and prints the ratios.

It fails if a decoder's result is wrong, and never because of a time.
"""

import argparse
import filecmp
import os
import shutil
import subprocess
import sys
from pathlib import Path

import access
import conversions
import viewer
from measuring import ROUNDS, WORKLOADS, Command, best_of_rounds, print_table, run


def under_ctf2(trace: Path, streams: list[Path], programs: Path) -> Path:
    """The same stream files, with their metadata as CTF 2."""
    twin = trace.with_name(trace.name + "-ctf2")
    shutil.rmtree(twin, ignore_errors=True)
    twin.mkdir()
    metadata = subprocess.check_output([programs / "ctf", "metadata", trace, "--to", "ctf2"])
    (twin / "metadata").write_bytes(metadata)
    for stream in streams:
        (twin / stream.name).hardlink_to(stream)
    return twin


def measure(trace: Path, mode: str, programs: Path) -> list[str]:
    streams = [path for path in trace.iterdir() if path.is_file() and path.name != "metadata"]
    ours, ctf2, hand, peer = best_of_rounds(
        [
            [programs / "sum-integers", trace],
            [programs / "sum-integers", under_ctf2(trace, streams, programs)],
            [trace.parent / "hand-loop", mode, *streams],
            ["babeltrace2", "-o", "dummy", trace],
        ]
    )
    for result in (ours.result(), ctf2.result()):
        if result != hand.result():
            sys.exit(f"{trace.name}: got {result}, and the hand loop {hand.result()}")
    return [
        trace.name,
        f"{ours.result()[0] / ours.cpu_seconds / 1e6:.1f}",
        f"{peer.cpu_seconds / ours.cpu_seconds:.1f}x",
        f"{ours.cpu_seconds / hand.cpu_seconds:.1f}x",
        f"{ctf2.cpu_seconds / ours.cpu_seconds:.2f}x",
        f"{ours.peak_mib:.1f} MiB ({ours.peak_mib / peer.peak_mib:.2f}x)",
    ]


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
    arguments = parser.parse_args()
    titles = [
        "Sum every integer",
        "M events/s",
        "Speed / babeltrace2",
        "Time / hand loop",
        "Time as CTF 2 / 1.8",
        "Memory (/ babeltrace2)",
    ]
    workloads, programs = arguments.workloads, arguments.programs
    print_table(
        titles, (measure(workloads / name, mode, programs) for name, mode in WORKLOADS.items())
    )
    traces = [workloads / name for name in WORKLOADS]
    access.report(traces, programs)
    viewer.report_opening(traces)
    conversions.report(workloads / "lttng-mixed", programs)
    titles = ["hw-bridge capture --file", "Time / cp", "Memory  "]
    print_table(titles, measure_bridge(workloads / "barectf-fixed", programs))
    print(f"\nEach sum equals its peer's. Times are the best of up to {ROUNDS} rounds.")


if __name__ == "__main__":
    main()
