"""A capture with an armed trigger beside one that keeps everything, and its memory.

Alone, it takes the folder of the workloads and that of the release builds.
"""

import json
import shutil
import sys
from pathlib import Path

from measuring import ROUNDS, Command, Run, print_table, run
from targets import FILTERS, streams_of

SIMULATED = "simulated"
SIMULATED_EVENTS_PER_SECOND = 3000
TRIGGERS = [
    *(
        (name, "--trigger", FILTERS[name])
        for name in ("barectf-fixed", "barectf-bits", "zephyr-like")
    ),
    (SIMULATED, "--trigger", "millivolts > 2047"),
    (SIMULATED, "--trigger-span", "isr > 50us"),
    (SIMULATED, "--trigger-span", "isr[adc] > 50us"),
    (SIMULATED, "--trigger-span", "latency(sensor) > 1s"),
]


class Bridge:
    def __init__(self, workloads: Path, programs: Path) -> None:
        self.workloads, self.program = workloads, programs / "hw-bridge"
        self.output = workloads / "scratch"

    def capture(self, name: str, *options: str) -> tuple[Run, int, int]:
        """Gives the events that were accepted too, and the windows."""
        trace = self.workloads / name
        source: Command = ["--file", *streams_of(trace), "--metadata", trace / "metadata"]
        shutil.rmtree(self.output, ignore_errors=True)
        result = run([self.program, "capture", *source, "-o", self.output, *options])
        report = json.loads((self.output / ".hw-bridge/report.json").read_text())
        shutil.rmtree(self.output)
        return result, report["events"], report.get("trigger", {}).get("windows", 0)

    def simulate(self, name: str, events: int) -> None:
        trace = self.workloads / name
        trace.mkdir(exist_ok=True)
        files: Command = ["--file", trace / "stream", "--metadata", trace / "metadata"]
        duration = f"{events // SIMULATED_EVENTS_PER_SECOND}s"
        run([self.program, "simulate", *files, "--duration", duration])

    def throughput(self, name: str, option: str, trigger: str) -> list[str]:
        armed = [option, trigger, "--pre", "10ms", "--post", "1ms"]
        rounds = [(self.capture(name), self.capture(name, *armed)) for _ in range(ROUNDS)]
        (plain, events, _), (ours, seen, windows) = (
            min(runs, key=lambda its: its[0].seconds) for runs in zip(*rounds, strict=True)
        )
        if seen != events:
            sys.exit(f"{name}: the trigger saw {seen} events of {events}")
        ratios = [plain.seconds / ours.seconds, plain.cpu_seconds / ours.cpu_seconds]
        speed = f"{events / ours.seconds / 1e6:.1f}"
        return [name, trigger, str(windows), speed, *(f"{ratio:.2f}" for ratio in ratios)]

    def memory(self, name: str, spans: list[int]) -> list[str]:
        armed = ["--trigger-span", "isr > 50us", "--pre"]
        runs = [self.capture(name, *armed, f"{seconds}s") for seconds in spans]
        return [f"{runs[0][1]:,}", *(f"{result.peak_mib:.1f} MiB" for result, _, _ in runs)]


def report(workloads: Path, programs: Path) -> None:
    bridge = Bridge(workloads, programs)
    _, events, _ = bridge.capture("barectf-fixed")
    sizes = {f"{SIMULATED}-tenth": events // 10, SIMULATED: events}
    for name, count in sizes.items():
        bridge.simulate(name, count)
    titles = [
        "Workload     ",
        "Trigger".ljust(20),
        "Windows",
        "M events/s",
        "Speed / plain",
        "By CPU time",
    ]
    print_table(titles, (bridge.throughput(*row) for row in TRIGGERS))
    spans = [1, 30, 300]
    titles = ["Events    ", *(f"--pre {seconds}s" for seconds in spans)]
    print_table(titles, (bridge.memory(name, spans) for name in sizes))


if __name__ == "__main__":
    report(*map(Path, sys.argv[1:]))
