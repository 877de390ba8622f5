"""Input that is past a limit must be refused by name, and input below them must cost linear work.

The conditions are the messages, a cap on memory, and callgrind's counts. Times are only shown.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from excess import baselines, firmware, gdb, rules, traces
from excess.case import CAPTURE, GIB, MIB, Excess, Growth, command_on
from excess.traces import event, one_event, packet, record, tsdl
from measuring import Command, count_instructions, print_table, run

# Ten times the input, with room for sorting.
MOST_GROWTH = 14

EXCESSES = traces.EXCESSES + rules.EXCESSES + baselines.EXCESSES + firmware.EXCESSES
GROWTHS = traces.GROWTHS + rules.GROWTHS + baselines.GROWTHS + firmware.GROWTHS


def capped(command: Command) -> Command:
    return ["prlimit", f"--data={GIB}", *command]


def answer(case: Excess, programs: Path, scratch: Path, faults: list[str]) -> list[str]:
    with tempfile.TemporaryDirectory(dir=scratch) as own:
        command = command_on(case.files(), case.command, programs, Path(own))
        done = run(capped(command), status=None)
    if case.message not in done.output.replace(",", "") or done.status not in (0, 1, 2):
        faults.append(f"{case.name}: no answer with `{case.message}`:\n{done.output[:2000]}")
    return [case.name, f"{done.seconds:.2f}", f"{done.peak_mib:.0f}"]


def answers(programs: Path, scratch: Path, faults: list[str]) -> Iterator[list[str]]:
    def with_server(server: gdb.Server) -> list[str]:
        with server.running() as case:
            return answer(case, programs, scratch, faults)

    yield from (answer(case, programs, scratch, faults) for case in EXCESSES)
    # These mostly wait.
    with ThreadPoolExecutor(len(gdb.SERVERS)) as pool:
        yield from pool.map(with_server, gdb.SERVERS)


def growths(programs: Path, scratch: Path, faults: list[str]) -> list[list[str]]:
    def count(case: Growth, line: str, size: int) -> int:
        command = command_on(case.files(size), line, programs, scratch)
        return count_instructions(command, 0 if line == CAPTURE else case.status)

    def row(name: str, line: str, size: int, counts: list[int]) -> list[str]:
        (least, usual, tenfold), command = counts, line.split()[1]
        growth = (tenfold - least) / (usual - least)
        if growth > MOST_GROWTH:
            faults.append(f"{name}: {command} takes {growth:.1f} times the work for tenfold input")
        return [name, command, str(size), f"{growth:.1f}"]

    def measure(work: tuple[Growth, str]) -> list[str]:
        case, line = work
        counts = [count(case, line, size) for size in (1, case.usual, 10 * case.usual)]
        return row(case.name, line, case.usual, counts)

    def count_snapshot(size: int) -> int:
        with gdb.sound_server(size).running() as case:
            return count_instructions(command_on(case.files(), case.command, programs, scratch))

    with ThreadPoolExecutor(2) as pool:
        rows = pool.map(measure, [(case, line) for case in GROWTHS for line in case.commands])
        counts = pool.map(count_snapshot, (1, gdb.USUAL_PACKETS, 10 * gdb.USUAL_PACKETS))
        return [*rows, row("Packets behind GDB", gdb.SNAPSHOT, gdb.USUAL_PACKETS, list(counts))]


def long_line(programs: Path, scratch: Path) -> None:
    """Below every limit, but its text is larger than the memory that it gets."""
    element = f"struct {{ integer {{ size = 1; }} {'n' * 1000}; }}"
    files = one_event(f"u32 n; {element} x[n];", 2 * MIB, MIB // 4)
    for form in ("text", "jsonl"):
        command = [*capped(command_on(files, "ctf print @", programs, scratch)), "--format", form]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def long_arrays(programs: Path, scratch: Path, faults: list[str]) -> None:
    """Around damage every offset is scanned, so a wrong length must not cost a walk."""

    def cost(array: str, length: int, tail: int, status: int) -> int:
        metadata = tsdl(event(f"u32 n; u32 zero; {array};"))
        files = {"metadata": metadata, "s": packet(record(1, length) + bytes(4 + tail)) * 20}
        return count_instructions(command_on(files, "ctf info @", programs, scratch), status)

    empty = "u8 rows[n][zero]"
    if cost(empty, 60_000, 0, 0) > 2 * cost(empty, 2, 0, 0):
        faults.append("A scan walks elements of no size.")
    if cost("string x[n]", 60_000, 30_000, 1) > 2 * cost("u8 x[n]", 60_000, 30_000, 1):
        faults.append("A scan walks an array that cannot fit.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder of `ctf` and `hw-bridge`")
    programs, faults = parser.parse_args().programs, list[str]()
    with tempfile.TemporaryDirectory() as name:
        titles = ["At or past the limit on       ", "Seconds", "MiB"]
        print_table(titles, answers(programs, Path(name), faults))
        long_line(programs, Path(name))
        long_arrays(programs, Path(name), faults)
        titles = ["Ten times the                 ", "Command ", "From", "Instructions"]
        print_table(titles, growths(programs, Path(name), faults))
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
