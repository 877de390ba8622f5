"""A capture that Chromium follows, beside the same capture alone."""

import argparse
import json
import sys
from pathlib import Path
from statistics import median, quantiles
from typing import Any

from measuring import ROUNDS, Command, print_table, take_turns

FRAME_MS = 1000 / 60
# As fast as USB 2 goes, and as fast as the bridge takes it.
RATES = {"40 MB/s": "40e6", "Flat out": "Infinity"}


def latency(times: list[float]) -> str:
    middle, high = median(times), quantiles(times, n=100)[98]
    return f"{middle:.0f} / {high:.0f} ms, {middle / FRAME_MS:.1f} / {high / FRAME_MS:.1f} frames"


def measure(trace: Path, rate: str) -> list[Any]:
    """The round that took the bridge least CPU time: alone, and followed."""
    script = Path(__file__).with_suffix(".mjs")
    commands: list[Command] = [
        ["node", script, mode, trace, rate] for mode in ("alone", "followed")
    ]
    best = []
    for runs in take_turns(commands, min(ROUNDS, 2)):
        results = [json.loads(one.output.splitlines()[0]) for one in runs]
        if any(its["events"] != int(trace.parent.name.rpartition("-")[2]) for its in results):
            sys.exit(f"{trace}: the capture lacks events")
        best.append(min(results, key=lambda its: its["cpu"]))
    return best


def throughput(name: str, alone: Any, followed: Any) -> list[str]:
    speeds = (f"{its['bytes'] / its['cpu'] / 1e6:.0f}" for its in (alone, followed))
    kept = (f"{alone['cpu'] / followed[cpu]:.2f}" for cpu in ("cpu", "cpuOnceSeen"))
    return [name, f"{followed['bytes'] / followed['seconds'] / 1e6:.0f}", *speeds, *kept]


def memory(name: str, followed: Any) -> list[str]:
    sides = ([stage[side] for stage in followed["memory"]] for side in ("bridge", "page"))
    return [name, *(" ".join(f"{size:.0f}" for size in sizes) for sizes in sides)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trace", type=Path, help="the workload barectf-fixed")
    trace = parser.parse_args().trace
    results = {name: measure(trace, rate) for name, rate in RATES.items()}
    followed = [(name, its) for name, (_, its) in results.items()]
    print_table(
        ["Link    ", "MB/s", "MB per CPU s, alone", "Followed", "Kept", "Kept, once all is seen"],
        (throughput(name, *both) for name, both in results.items()),
    )
    print_table(
        ["Link    ", "On screen (median / p99), at first", "At the end                        "],
        ([name, latency(its["early"]), latency(its["late"])] for name, its in followed),
    )
    print_table(
        ["Link    ", "Bridge's peak MB, by quarter and at the end", "The page's own          "],
        (memory(name, its) for name, its in followed),
    )


if __name__ == "__main__":
    main()
