"""Fails if the decoder takes over a tenth more instructions than `instructions.tsv` records.

Unlike a time, callgrind's count is the same on a busy machine. It also fails if a sum is wrong.
"""

import argparse
import csv
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measuring import WORKLOADS, count_instructions, print_table, run
from targets import count_events, hand_loop, works

RECORD = Path(__file__).with_name("instructions.tsv")
MOST_GROWTH = 1.1


def instructions(trace: Path, work: str, programs: Path) -> int:
    """For each event, or in all if there are none."""
    count = count_instructions(works(trace, programs)[work])
    return round(count / max(1, count_events(trace, programs)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", type=Path, help="the folder that they were made in")
    parser.add_argument("programs", type=Path, help="the folder of the built programs")
    parser.add_argument("--record", action="store_true", help="take these counts as the standard")
    arguments = parser.parse_args()
    for trace in (arguments.workloads / name for name in WORKLOADS):
        ours = run(works(trace, arguments.programs)["sum"]).result()
        if ours != (expected := run(hand_loop(trace)).result()):
            sys.exit(f"{trace.name}: got {ours}, and the hand loop {expected}")
    titles, *cases = csv.reader(RECORD.read_text().splitlines(), delimiter="\t")

    def measure(case: list[str]) -> list[str]:
        count = instructions(arguments.workloads / case[0], case[1], arguments.programs)
        return [*case, str(count)]

    with ThreadPoolExecutor(2) as pool:
        rows = list(pool.map(measure, cases))
    print_table(["Instructions/event", "Work  ", "Recorded", "Now"], rows)
    if arguments.record:
        lines = [titles, *([name, work, now] for name, work, _, now in rows)]
        RECORD.write_text("".join("\t".join(line) + "\n" for line in lines))
    elif grown := [row for row in rows if int(row[3]) > MOST_GROWTH * int(row[2])]:
        names = ", ".join(f"{work} on {name}" for name, work, *_ in grown)
        sys.exit(f"Over a tenth more instructions: {names}. If that is meant, pass RECORD=1.")


if __name__ == "__main__":
    main()
