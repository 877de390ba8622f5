"""`ctf stats` beside Babeltrace's bare decoding, and `ctf diagnose` beside `ctf stats`.

They read a simulated board and a real kernel. Alone, it takes the folder of the workloads and
that of the release builds.
"""

import json
import shutil
import sys
from pathlib import Path

from measuring import Command, best_of_rounds, print_table, run
from triggers import SIMULATED, Bridge


def capture_simulated(workloads: Path, programs: Path) -> Path:
    """It has as many events as the other workloads, in a file for each CPU."""
    bridge, raw, trace = Bridge(workloads, programs), workloads / SIMULATED, workloads / "board"
    bridge.simulate(SIMULATED, bridge.capture("barectf-fixed")[1])
    shutil.rmtree(trace, ignore_errors=True)
    source: Command = ["--file", raw / "stream", "--metadata", raw / "metadata"]
    run([bridge.program, "capture", *source, "-o", trace])
    return trace


def measure(trace: Path, programs: Path) -> list[str]:
    stats: Command = [programs / "ctf", "stats", trace, "--json"]
    output = run(stats).output
    events = json.JSONDecoder().raw_decode(output[output.index("{\n") :])[0]["events"]
    diagnose: Command = [programs / "ctf", "diagnose", trace, "--json"]
    commands: list[Command] = [stats, ["babeltrace2", "-o", "dummy", trace], diagnose]
    ours, peer, diagnosis = best_of_rounds(commands, keeps_output=False)
    return [
        trace.name,
        f"{events:,}",
        f"{ours.cpu_seconds / events * 1e9:.0f}",
        f"{ours.cpu_seconds / peer.cpu_seconds:.2f}",
        f"{ours.peak_mib:.0f} MiB",
        f"{diagnosis.cpu_seconds / ours.cpu_seconds:.2f}",
        f"{diagnosis.peak_mib:.0f} MiB",
    ]


def report(workloads: Path, programs: Path) -> None:
    traces = [capture_simulated(workloads, programs), workloads / "lttng-kernel"]
    titles = ["ctf stats   ", "Events    ", "ns/event", "Time / babeltrace2 -o dummy", "Memory"]
    titles += ["ctf diagnose / ctf stats", "Its memory"]
    print_table(titles, (measure(trace, programs) for trace in traces))


if __name__ == "__main__":
    report(*map(Path, sys.argv[1:]))
