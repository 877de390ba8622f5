"""Seeking, the index and the npm package, beside their peers."""

import json
import shutil
import subprocess
import sys
from collections import deque
from pathlib import Path

from measuring import Command, best_of_rounds, print_table, run

HERE = Path(__file__).parent
TAIL_EVENTS = 1000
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


def measure_node(trace: Path) -> list[str]:
    python: Command = [SYSTEM_PYTHON, HERE / "read_with_bt2.py", trace]
    events, columns, peer, bt2, bt2_start = best_of_rounds(
        [
            node("events", trace),
            node("columns", trace),
            ["babeltrace2", "-o", "dummy", trace],
            [*python, str(PYTHON_EVENTS)],
            [*python, "1"],
        ],
        count=2,
    )
    if run(node("events", trace, str(PYTHON_EVENTS))).result() != bt2.result():
        sys.exit(f"{trace.name}: events() and bt2 give different sums")
    if columns.result()[0] != events.result()[0]:
        sys.exit(f"{trace.name}: columns() and events() give different counts")
    rate = events.result()[0] / events.cpu_seconds
    python_rate = bt2.result()[0] / (bt2.cpu_seconds - bt2_start.cpu_seconds)
    return [
        trace.name,
        f"{rate / 1e6:.1f}",
        f"{rate / python_rate:.0f}x",
        f"{columns.result()[0] / columns.cpu_seconds / 1e6:.1f}",
        f"{peer.cpu_seconds / columns.cpu_seconds:.1f}x",
    ]


def report(traces: list[Path], programs: Path) -> None:
    titles = ["Random access", "Last 1,000 events / ctf info", "Index / trace"]
    print_table(titles, (measure_seek(trace, programs / "ctf") for trace in traces))
    titles = ["In Node      ", "events(), M/s", "/ Python bt2", "columns(), M/s", "/ babeltrace2"]
    print_table(titles, (measure_node(trace) for trace in traces))
    huge = run(node("huge", traces[1]))
    print(f"\n{huge.output.splitlines()[0]}, in {huge.peak_mib:.0f} MiB.")
