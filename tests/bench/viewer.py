"""The viewer in Chromium: moving about in a large trace, beside the same in a small one."""

import argparse
import json
import sys
from pathlib import Path
from statistics import mean
from typing import Any

from measuring import ROUNDS, WORKLOADS, Command, Run, print_table, take_turns
from targets import count_events

BROWSER_ROUNDS = min(ROUNDS, 3)
MOVES = ["zoom", "pan", "jump"]


def chromium(mode: str, trace: Path) -> Command:
    return ["node", Path(__file__).with_suffix(".mjs"), mode, trace]


def figures(runs: tuple[Run, ...], trace: Path, events: int = 0) -> list[Any]:
    """Unless `events` is given, the trace has as many as its folder's name says."""
    results = [json.loads(one.output.splitlines()[0]) for one in runs]
    events = events or int(trace.parent.name.rpartition("-")[2])
    if any(result["events"] != events for result in results):
        sys.exit(f"{trace}: the page does not count {events} events")
    return results


def measure_opening(trace: Path, programs: Path) -> list[str]:
    commands: list[Command] = [chromium("open", trace), ["babeltrace2", "-o", "dummy", trace]]
    ours, theirs = take_turns(commands, BROWSER_ROUNDS)
    results = figures(ours, trace, count_events(trace, programs))
    peer = min(one.seconds for one in theirs)
    times = (min(result[stage] for result in results) for stage in ("rows", "overview", "lanes"))
    return [trace.name, f"{peer:.1f}", *(f"{seconds / peer:.3f}" for seconds in times)]


def report_opening(traces: list[Path], programs: Path) -> None:
    titles = ["Time in Chromium / babeltrace2", "Its seconds", "First rows", "Overview", "Lanes"]
    print_table(titles, (measure_opening(trace, programs) for trace in traces))


def steps(results: list[Any], move: str) -> list[float]:
    """The best time of each step. Every round makes the same steps."""
    return [min(times) for times in zip(*(result[move] for result in results), strict=True)]


def measure_roaming(small: Path, large: Path) -> list[str]:
    runs = take_turns([chromium("roam", small), chromium("roam", large)], BROWSER_ROUNDS)
    few, many = figures(runs[0], small), figures(runs[1], large)
    cells = [large.name]
    for move in MOVES:
        usual, worst = (pick(steps(many, move)) / pick(steps(few, move)) for pick in (mean, max))
        cells.append(f"{1000 * mean(steps(many, move)):.0f} ms, {usual:.1f}x ({worst:.1f}x)")
    own, resident = (max(result["peak"][kind] for result in many) for kind in ("own", "resident"))
    empty = many[0]["empty"]
    return [*cells, f"{own:.0f} ({empty['own']:.0f})", f"{resident:.0f} ({empty['resident']:.0f})"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("small", type=Path, help="a folder of workloads")
    parser.add_argument("large", type=Path, help="a folder of the same, with more events")
    arguments = parser.parse_args()
    moves = [f"{move.title()}: mean (slowest)" for move in MOVES]
    titles = ["Large / small", *moves, "Own MB (empty)", "Resident MB (empty)"]
    rows = (measure_roaming(arguments.small / name, arguments.large / name) for name in WORKLOADS)
    print_table(titles, rows)


if __name__ == "__main__":
    main()
