"""The decoder's speed on one core, beside a loop written by hand and beside Babeltrace."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from measuring import ROUNDS, WORKLOADS, Command, Run, best_of_rounds, print_table, run, take_turns

HERE = Path(__file__).parent
# For each workload, a condition on one field that few events meet.
FILTERS = {
    "lttng-mixed": "size == 12345",
    "barectf-fixed": "len == 12345",
    "barectf-bits": "pc == 7955741",
    "lttng-kernel": "now == 4298036259",
    "zephyr-like": "f2 == 12345678",
}
# Babeltrace takes half a minute for each.
TEXT_ROUNDS = min(ROUNDS, 3)
# The larger and the smaller of each pair of workloads.
GROWTHS = {
    "10 times the events": ("drawn-1x20", "drawn-tenth"),
    "200 classes / 20": ("drawn-1x200", "drawn-1x20"),
    "10 streams / 1": ("drawn-10x20", "drawn-1x20"),
    "100 streams / 10": ("drawn-100x20", "drawn-10x20"),
    "64 streams / 1": ("drawn-64x20", "drawn-1x20"),
}


def works(trace: Path, programs: Path, threads: int = 1) -> dict[str, Command]:
    def ctf(command: str, *options: str | Path) -> Command:
        return [programs / "ctf", command, trace, *options, "--threads", str(threads)]

    conversions = {
        form: ctf("convert", trace.with_name(f"converted.{form}"), "--to", form, "--force")
        for form in ("parquet", "perfetto")
    }
    return {
        "sum": [programs / "sum-integers", trace],
        "filter": ctf("print", "--filter", FILTERS.get(trace.name, FILTERS["zephyr-like"])),
        "text": ctf("print"),
        **{form: ctf("print", "--format", form) for form in ("jsonl", "cycles")},
        **{command: ctf(command) for command in ("info", "check", "stats", "diagnose")},
        **conversions,
    }


def count_events(trace: Path, programs: Path) -> int:
    output = run([programs / "ctf", "info", trace, "--json"]).output
    return int(json.JSONDecoder().raw_decode(output[output.index("{\n") :])[0]["events"])


def streams_of(trace: Path) -> list[Path]:
    return [path for path in trace.iterdir() if path.is_file() and path.name != "metadata"]


def hand_loop(trace: Path) -> Command:
    return [trace.parent / "hand-loop", WORKLOADS[trace.name], *streams_of(trace)]


def ratio(one: Run, other: Run) -> str:
    return f"{one.cpu_seconds / other.cpu_seconds:.2f}"


def under_ctf2(trace: Path, programs: Path) -> Path:
    """The same stream files, with their metadata as CTF 2."""
    twin = trace.with_name(trace.name + "-ctf2")
    shutil.rmtree(twin, ignore_errors=True)
    twin.mkdir()
    metadata = subprocess.check_output([programs / "ctf", "metadata", trace, "--to", "ctf2"])
    (twin / "metadata").write_bytes(metadata)
    for stream in streams_of(trace):
        (twin / stream.name).hardlink_to(stream)
    return twin


def beside_hand_loop(trace: Path, programs: Path) -> list[str]:
    work = works(trace, programs)
    hand, total, ctf2, info, found = best_of_rounds(
        [
            hand_loop(trace),
            work["sum"],
            [programs / "sum-integers", under_ctf2(trace, programs)],
            work["info"],
            work["filter"],
        ]
    )
    for result in (total.result(), ctf2.result()):
        if result != hand.result():
            sys.exit(f"{trace.name}: got {result}, and the hand loop {hand.result()}")
    each = f"{hand.cpu_seconds / hand.result()[0] * 1e9:.1f}"
    return [trace.name, each, *(ratio(ours, hand) for ours in (total, ctf2, info, found))]


def beside_babeltrace(trace: Path, programs: Path) -> list[str]:
    work = works(trace, programs)
    counter = run(["babeltrace2", trace, "-c", "sink.utils.counter", "-p", "step=+0"])
    counted, (count, _) = re.search(r"(\d+) Event m", counter.output), run(work["sum"]).result()
    if not counted or int(counted[1]) != count:
        sys.exit(f"{trace.name}: got {count} events, and babeltrace2:\n{counter.output}")
    commands: list[Command] = [
        ["babeltrace2", "-o", "dummy", trace],
        *(work[name] for name in ("sum", "info", "filter")),
        ["babeltrace2", trace],
        *(work[name] for name in ("text", "jsonl")),
    ]
    dummy, total, info, found, peer, text, jsonl = best_of_rounds(
        commands, TEXT_ROUNDS, keeps_output=False
    )
    pairs = [(total, dummy), (info, dummy), (found, dummy), (text, peer), (jsonl, peer)]
    cells = (f"{theirs.cpu_seconds / ours.cpu_seconds:.1f}" for ours, theirs in pairs)
    each = f"{dummy.cpu_seconds / count * 1e9:.0f}"
    return [trace.name, each, *cells, f"{total.peak_mib / dummy.peak_mib:.2f}"]


def in_wasm(trace: Path, programs: Path, module: Path) -> list[str]:
    """Node tells its own CPU time, so that its start does not count."""
    work = works(trace, programs)
    node: Command = ["node", "--no-warnings", HERE / "wasm.mjs"]
    commands = [work["sum"], [*node, "sum", trace, module], work["info"], [*node, "scan", trace]]
    total, wasm_total, info, wasm_scan = take_turns(commands, ROUNDS)
    count, _ = expected = total[0].result()
    if wasm_total[0].result() != expected or not wasm_scan[0].output.startswith(f"{count} events"):
        sys.exit(f"{trace.name}: WebAssembly gives other results")

    def cells(wasm: tuple[Run, ...], native: tuple[Run, ...]) -> list[str]:
        times = [[*map(float, one.output.split("CPU ")[1].split()[:2])] for one in wasm]
        fastest = min(one.cpu_seconds for one in native)
        first, later = (min(passes) / fastest for passes in zip(*times, strict=True))
        return [f"{later:.1f}", f"{first:.1f}"]

    return [trace.name, *cells(wasm_total, total), *cells(wasm_scan, info)]


def growth(title: str, home: Path, programs: Path) -> list[str]:
    pair = [works(home / name, programs) for name in GROWTHS[title]]
    more, fewer = (run(work["sum"]).result()[0] for work in pair)
    cells = []
    for name in ("sum", "info", "cycles", "text"):
        large, small = best_of_rounds(
            [work[name] for work in pair], TEXT_ROUNDS, keeps_output=False
        )
        times = large.cpu_seconds / more / (small.cpu_seconds / fewer)
        cells.append(f"{times:.2f}")
    return [title, *cells, f"{large.peak_mib - small.peak_mib:+.1f} MiB"]


def opening(trace: Path, programs: Path) -> list[list[str]]:
    work = works(trace, programs)
    *ours, peer = best_of_rounds([work["info"], work["text"], ["babeltrace2", trace]], 4 * ROUNDS)
    return [
        [name, f"{best.cpu_seconds * 1e3:.1f}", ratio(peer, best)]
        for name, best in zip(["ctf info", "ctf print"], ours, strict=True)
    ]


def report(home: Path, programs: Path, module: Path | None) -> None:
    recorded, traces = [home / name for name in WORKLOADS], [home / name for name in FILTERS]
    titles = ["Time / hand loop", "Its ns/event", "Sum", "Sum, as CTF 2", "ctf info", "--filter"]
    print_table(titles, (beside_hand_loop(trace, programs) for trace in recorded))
    titles = [
        "Speed / babeltrace2",
        "Its ns/event",
        "Sum",
        "ctf info",
        "--filter",
        "Text",
        "JSONL",
        "Memory / its",
    ]
    print_table(titles, (beside_babeltrace(trace, programs) for trace in traces))
    if module:
        titles = ["Time in Node / native", "Sum", "Its first pass", "Scan", "Its first pass"]
        print_table(titles, (in_wasm(trace, programs, module) for trace in traces))
    titles = ["Time per event     ", "Sum", "ctf info", "Cycles", "Text", "More memory for text"]
    print_table(titles, (growth(title, home, programs) for title in GROWTHS))
    titles = ["Opening 430 kB of metadata", "ms", "Speed / babeltrace2"]
    print_table(titles, opening(home / "large-metadata", programs))
