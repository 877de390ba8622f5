"""Statistics, diagnosis and exports beside Babeltrace's bare decoding, and two threads beside one.

Alone, it takes the folder of the workloads and that of the release builds.
"""

import sys
from pathlib import Path

from conversions import remove
from measuring import ROUNDS, Command, Run, best_of_rounds, print_table, take_turns
from targets import count_events, works

SYSTEMS = ["board", "freertos", "lttng-kernel"]
ANSWERS = ["stats", "diagnose", "parquet", "perfetto"]
SHARED_WORK = ["info", "check", "text", "parquet", "perfetto"]
ANSWER_ROUNDS = min(ROUNDS, 3)


def beside_babeltrace(trace: Path, programs: Path) -> list[Run]:
    commands: list[Command] = [["babeltrace2", "-o", "dummy", trace]]
    commands += (works(trace, programs)[name] for name in ANSWERS)
    return best_of_rounds(commands, ANSWER_ROUNDS, keeps_output=False)


def on_two_threads(trace: Path, programs: Path) -> list[str]:
    cells = [trace.name]
    for name in SHARED_WORK:
        commands = [works(trace, programs, threads)[name] for threads in (1, 2)]
        turns = take_turns(commands, ANSWER_ROUNDS, keeps_output=False)
        one, two = (min(run.seconds for run in runs) for runs in turns)
        cells.append(f"{one / two:.2f}")
    return cells


def report(workloads: Path, programs: Path) -> None:
    speeds, memories = [], []
    for trace in (workloads / name for name in SYSTEMS):
        (peer, *ours), events = beside_babeltrace(trace, programs), count_events(trace, programs)
        facts = [trace.name, f"{events:,}", f"{peer.cpu_seconds / events * 1e9:.0f}"]
        speeds.append(facts + [f"{peer.cpu_seconds / run.cpu_seconds:.1f}" for run in ours])
        memories.append([trace.name, *(f"{run.peak_mib:.0f}" for run in ours)])
    print_table(["Speed / babeltrace2", "Events    ", "Its ns/event", *ANSWERS], speeds)
    print_table(["MiB         ", *ANSWERS], memories)
    traces = (workloads / name for name in [*SYSTEMS, "barectf-bits", "zephyr-like"])
    rows = (on_two_threads(trace, programs) for trace in traces)
    print_table(["Wall speed, 2 threads / 1", *SHARED_WORK], rows)
    for output in workloads.glob("converted.*"):
        remove(output)


if __name__ == "__main__":
    report(*map(Path, sys.argv[1:]))
