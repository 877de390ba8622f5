"""Seeking, the index and the npm package, beside their peers."""

import json
import shutil
import subprocess
import sys
from collections import deque
from collections.abc import Iterable
from pathlib import Path

from measuring import ROUNDS, Command, Run, best_of_rounds, print_table, run, take_turns

HERE = Path(__file__).parent
TAIL_EVENTS = 1000
NODE_ROUNDS = min(ROUNDS, 3)
# Python reads too slowly to be given a whole workload.
PYTHON_EVENTS = 50_000
# The one that Debian's python3-bt2 is built for.
SYSTEM_PYTHON = "/usr/bin/python3"


def node(mode: str, trace: Path, *more: str) -> Command:
    return ["node", HERE / "read.mjs", mode, trace, *more]


def measure_seek(trace: Path, ctf: Path) -> list[str]:
    text: Command = [ctf, "print", "--clock-seconds", "--no-delta"]
    with subprocess.Popen([*text, trace], stdout=subprocess.PIPE) as whole:
        assert whole.stdout
        last = deque(whole.stdout, TAIL_EVENTS)
    begin = last[0][1:].split(b"]")[0].decode()
    # With no streams, the same command does nothing but start.
    empty = trace.with_name("no-streams")
    empty.mkdir(exist_ok=True)
    shutil.copy(trace / "metadata", empty)
    tail, start, info = best_of_rounds(
        [[*text, trace, "--begin", begin], [*text, empty, "--begin", begin], [ctf, "info", trace]]
    )
    shutil.rmtree(empty)
    lines = tail.output.splitlines(keepends=True)[:-1]
    ties = all(line.startswith(f"[{begin}]") for line in lines[:-TAIL_EVENTS])
    if "".join(lines[-TAIL_EVENTS:]).encode() != b"".join(last) or not ties:
        sys.exit(f"{trace.name}: --begin {begin} does not give the last events")
    share = (tail.cpu_seconds - start.cpu_seconds) / (info.cpu_seconds - start.cpu_seconds)
    index = json.loads(run(node("index", trace)).output.splitlines()[0])
    return [trace.name, f"{share:.3f}", f"{100 * index['indexBytes'] / index['bytes']:.2f}%"]


def rate(rounds: Iterable[Run]) -> float:
    """Events per second in the best round, by the time that the program itself reports."""
    return max(one.result()[0] / float(one.output.split(", in ")[1].split()[0]) for one in rounds)


def measure_node(trace: Path) -> list[str]:
    commands: list[Command] = [
        *(node(mode, trace) for mode in ("events", "batches", "columns")),
        [SYSTEM_PYTHON, HERE / "read_with_bt2.py", trace, str(PYTHON_EVENTS)],
        ["babeltrace2", "-o", "dummy", trace],
    ]
    events, batches, columns, bt2, peer = take_turns(commands, NODE_ROUNDS)
    if run(node("events", trace, str(PYTHON_EVENTS))).result() != bt2[0].result():
        sys.exit(f"{trace.name}: events() and bt2 give different sums")
    count = events[0].result()[0]
    if batches[0].result() != events[0].result() or columns[0].result()[0] != count:
        sys.exit(f"{trace.name}: events(), batches() and columns() do not agree")
    peer_rate = count / min(one.seconds for one in peer)
    pairs = [(events, rate(bt2)), (batches, rate(bt2)), (columns, peer_rate)]
    cells = (f"{rate(ours) / theirs:.1f}" for ours, theirs in pairs)
    return [trace.name, f"{rate(events) / 1e6:.1f}", *cells]


def report(traces: list[Path], programs: Path) -> None:
    titles = ["Random access", "Last 1,000 events / ctf info", "Index / trace"]
    print_table(titles, (measure_seek(trace, programs / "ctf") for trace in traces))
    titles = ["In Node      ", "M events/s", "events() / bt2", "batches() / bt2"]
    titles.append("columns() / babeltrace2")
    print_table(titles, (measure_node(trace) for trace in traces))
    huge = run(node("huge", traces[1]))
    print(f"\n{huge.output.splitlines()[0]}, in {huge.peak_mib:.0f} MiB.")
