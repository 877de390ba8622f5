"""Runs the decoder beside its peers on the recorded workloads, and prints the ratios.

It fails if a decoder's result is wrong, and never because of a time.
"""

import argparse
import filecmp
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

# Each workload, and the mode of the hand-written loop for it.
WORKLOADS = {"lttng-mixed": "lttng", "barectf-fixed": "fixed", "barectf-bits": "bits"}
ROUNDS = 5

Command = list[str | Path]


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    peak_mib: float
    output: str

    def result(self) -> tuple[int, int]:
        """The number of events and their sum."""
        found = re.match(r"(\d+) events, sum (\d+)", self.output)
        if not found:
            sys.exit(f"no sum in this output: {self.output!r}")
        return int(found[1]), int(found[2])


def run(command: Command, status: int = 0) -> Run:
    # A child of this process would start with this process's memory as its peak.
    timed = ["/usr/bin/time", "--format", "%M", *command]
    started = time.perf_counter()
    with subprocess.Popen(timed, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as child:
        assert child.stdout
        output = child.stdout.read().decode()
        _, ended, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(ended) != status:
        sys.exit(f"{command[0]} failed:\n{output}")
    seconds = time.perf_counter() - started
    return Run(seconds, usage.ru_utime + usage.ru_stime, int(output.split()[-1]) / 1024, output)


def best_of_rounds(commands: list[Command]) -> list[Run]:
    """The commands take turns, so that a busy moment slows all of them alike."""
    rounds = [[run(command) for command in commands] for _ in range(ROUNDS)]
    return [min(runs, key=lambda run: run.cpu_seconds) for runs in zip(*rounds, strict=True)]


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


def print_table(titles: list[str], rows: Iterable[list[str]]) -> None:
    print("\n| " + " | ".join(titles) + " |")
    for row in rows:
        cells = (cell.ljust(len(title)) for cell, title in zip(row, titles, strict=True))
        print("| " + " | ".join(cells) + " |", flush=True)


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
    titles = ["hw-bridge capture --file", "Time / cp", "Memory  "]
    print_table(titles, measure_bridge(workloads / "barectf-fixed", programs))
    print(f"\nEach sum equals the hand loop's. Times are the best of {ROUNDS} rounds.")


if __name__ == "__main__":
    main()
