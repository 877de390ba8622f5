"""Timing commands, and printing the results."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

ROUNDS = int(os.environ.get("BENCH_ROUNDS", "5"))
# Each workload, and the mode of the hand-written loop for it.
WORKLOADS = {"lttng-mixed": "lttng", "barectf-fixed": "fixed", "barectf-bits": "bits"}

Command = list[str | Path]


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    peak_mib: float
    output: str
    status: int

    def result(self) -> tuple[int, int]:
        """The number of events and their sum."""
        found = re.match(r"(\d+) events, sum (\d+)", self.output)
        if not found:
            sys.exit(f"no sum in this output: {self.output!r}")
        return int(found[1]), int(found[2])


def run(command: Command, status: int | None = 0, keeps_output: bool = True) -> Run:
    """Unless it `keeps_output`, only standard error is kept. With no `status`, any will do."""
    # A child of this process would start with this process's memory as its peak.
    timed = ["/usr/bin/time", "--format", "%M", *command]
    started = time.perf_counter()
    stdout = subprocess.PIPE if keeps_output else subprocess.DEVNULL
    stderr = subprocess.STDOUT if keeps_output else subprocess.PIPE
    with subprocess.Popen(timed, stdout=stdout, stderr=stderr) as child:
        pipe = child.stdout or child.stderr
        assert pipe
        output = pipe.read().decode()
        _, ended, usage = os.wait4(child.pid, 0)
    code = os.waitstatus_to_exitcode(ended)
    if status not in (None, code):
        sys.exit(f"{command[0]} failed:\n{output}")
    seconds, peak_mib = time.perf_counter() - started, int(output.split()[-1]) / 1024
    return Run(seconds, usage.ru_utime + usage.ru_stime, peak_mib, output, code)


def count_instructions(command: Command, status: int = 0) -> int:
    callgrind: Command = ["valgrind", "--tool=callgrind", "--callgrind-out-file=/dev/null"]
    output = run([*callgrind, *command], status, keeps_output=False).output
    found = re.search(r"Collected : (\d+)", output)
    if not found:
        sys.exit(f"callgrind gave no count:\n{output}")
    return int(found[1])


def take_turns(
    commands: list[Command], count: int, keeps_output: bool = True
) -> list[tuple[Run, ...]]:
    """The runs of each command. They take turns, so that a busy moment slows all of them alike."""
    rounds = [
        [run(command, keeps_output=keeps_output) for command in commands] for _ in range(count)
    ]
    return list(zip(*rounds, strict=True))


def best_of_rounds(
    commands: list[Command], count: int = ROUNDS, keeps_output: bool = True
) -> list[Run]:
    turns = take_turns(commands, count, keeps_output)
    return [min(runs, key=lambda run: run.cpu_seconds) for runs in turns]


def print_table(titles: list[str], rows: Iterable[list[str]]) -> None:
    print("\n| " + " | ".join(titles) + " |")
    for row in rows:
        cells = (cell.ljust(len(title)) for cell, title in zip(row, titles, strict=True))
        print("| " + " | ".join(cells) + " |", flush=True)
