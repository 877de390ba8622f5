"""Converting and cutting, beside Babeltrace's writer."""

import json
import shutil
import sys
from pathlib import Path

from measuring import ROUNDS, Command, Run, print_table, run

FORMATS = ["ctf1", "ctf2", "json", "html", "perfetto", "vcd", "parquet"]
CUT_ROUNDS = min(ROUNDS, 3)


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())


def remove(path: Path) -> None:
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def describe(ctf: Path, trace: Path) -> dict[str, int]:
    text = run([ctf, "info", trace, "--json"]).output
    summary: dict[str, int] = json.JSONDecoder().raw_decode(text)[0]
    return summary


def seconds(nanoseconds: int) -> str:
    return f"{nanoseconds // 10**9}.{nanoseconds % 10**9:09}"


def measure_cut(ctf: Path, trace: Path, out: Path) -> list[str]:
    """It keeps the middle eight tenths of the time."""
    whole = describe(ctf, trace)
    tenth = (whole["end_ns"] - whole["begin_ns"]) // 10
    bounds = [
        "--begin",
        seconds(whole["begin_ns"] + tenth),
        "--end",
        seconds(whole["end_ns"] - tenth),
    ]
    commands: list[Command] = [
        [ctf, "convert", trace, out, "--to", "ctf1", *bounds],
        ["babeltrace2", trace, *bounds, "-o", "ctf", "-w", out],
    ]
    runs: list[list[Run]] = [[], []]
    counts = set()
    for _ in range(CUT_ROUNDS):
        for command, its in zip(commands, runs, strict=True):
            its.append(run(command))
            counts.add(describe(ctf, out)["events"])
            remove(out)
    if len(counts) > 1:
        sys.exit(f"{trace.name}: the cuts have different numbers of events, {counts}")
    ours, peer = (min(its, key=lambda one: one.seconds) for its in runs)
    return [
        trace.name,
        f"{ours.seconds:.2f} s",
        f"{peer.seconds / ours.seconds:.1f}x",
        f"{ours.peak_mib:.0f} MiB",
    ]


def measure_formats(ctf: Path, trace: Path, out: Path) -> list[list[str]]:
    peer, rows = run(["babeltrace2", "-o", "dummy", trace]), []

    def convert(title: str, source: Path, target: Path, form: str) -> None:
        ours = run([ctf, "convert", source, target, "--to", form])
        sizes = f"{size_of(target) / size_of(trace):.2f}x"
        rows.append(
            [title, f"{ours.seconds / peer.seconds:.2f}x", sizes, f"{ours.peak_mib:.0f} MiB"]
        )

    for form in FORMATS:
        convert(form, trace, out, form)
        if form == "json":
            back = out.with_name("back")
            convert("json to ctf1", out, back, "ctf1")
            if describe(ctf, back)["events"] != describe(ctf, trace)["events"]:
                sys.exit(f"{trace.name}: the trip through JSON changes the number of events")
            remove(back)
        remove(out)
    return rows


def report(trace: Path, programs: Path) -> None:
    ctf, out = programs / "ctf", trace.with_name("converted")
    remove(out)
    remove(out.with_name("back"))
    print_table(
        ["Cut to CTF ", "Time  ", "Speed / babeltrace2 -o ctf", "Memory"],
        [measure_cut(ctf, trace, out)],
    )
    titles = [f"{trace.name} to", "Time / babeltrace2 -o dummy", "Size / trace", "Memory "]
    print_table(titles, measure_formats(ctf, trace, out))
