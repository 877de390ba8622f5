"""`ctf stats` on real traces, against plain computations from `ctf print --format jsonl`."""

import itertools
import json
import math
import os
import re
import statistics
import subprocess
import tempfile
import unittest
from collections import defaultdict
from pathlib import Path

SHARED = Path(os.environ["SHARED"])
CTF = Path(os.environ["BIN"], "ctf")
CASES = {
    "zephyr": "corpus/zephyr-captures/trace_sample1-trimmed",
    "kernel": "corpus/tracecompass/many-threads",
    "ros": "corpus/tracecompass/ros2",
}


def ctf(*arguments):
    return subprocess.run([CTF, *arguments], capture_output=True, timeout=300, check=True).stdout


def flat(line):
    event = json.loads(line)
    scopes = (event.get(scope, {}) for scope in ("packet_context", "stream_context", "payload"))
    fields = {name: value for scope in scopes for name, value in scope.items()}
    return {**fields, "event": event["name"], "time": event["time_ns"]}


def pairs(events, begin, end, key):
    """The duration and the start of each span. A second begin replaces the first."""
    began, found = {}, []
    for event in events:
        if re.fullmatch(end, event["event"]) and key(event) in began:
            start = began.pop(key(event))
            found.append((event["time"] - start, start))
        if re.fullmatch(begin, event["event"]):
            began[key(event)] = event["time"]
    return found


class Stats(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.home = cls.enterClassContext(tempfile.TemporaryDirectory())
        corpus = SHARED / "corpus/corpus.tar.xz"
        subprocess.run(["tar", "-xf", corpus, "-C", cls.home, *CASES.values()], check=True)

    def read(self, case, periodic):
        trace = Path(self.home, CASES[case])
        events = [flat(line) for line in ctf("print", trace, "--format", "jsonl").splitlines()]
        report = json.loads(ctf("stats", trace, "--json", "--period", periodic))
        self.check_classes(events, report["classes"])
        self.check(report["periods"][0], pairs(events, periodic, periodic, lambda _: 0))
        return events, {span["name"]: span for span in report["spans"]}, report["threads"]

    def check(self, figures, spans):
        lengths = sorted(length for length, _ in spans)
        exact = [figures[name] for name in ("count", "min_ns", "max_ns", "total_ns")]
        self.assertEqual(exact, [len(lengths), lengths[0], lengths[-1], sum(lengths)])
        for name, share in [("median_ns", 0.5), ("p99_ns", 0.99)]:
            expected = lengths[math.ceil(share * len(lengths)) - 1]
            self.assertAlmostEqual(figures[name], expected, delta=expected / 100)
        self.assertAlmostEqual(figures["jitter_ns"], statistics.pstdev(lengths), delta=0.01)
        longest = [(its["duration_ns"], its["begin_ns"]) for its in figures["longest"]]
        self.assertEqual(longest, sorted(spans, key=lambda its: (-its[0], its[1]))[:10])

    def check_classes(self, events, classes):
        times = defaultdict(list)
        for event in events:
            times[event["event"]].append(event["time"])
        self.assertEqual(len(classes), len(times))
        for figures in classes:
            own = times[figures["name"]]
            self.assertEqual(figures["count"], len(own))
            if periods := [later - earlier for earlier, later in itertools.pairwise(own)]:
                found = [figures["period"]["min_ns"], figures["period"]["max_ns"]]
                self.assertEqual(found, [min(periods), max(periods)])

    def test_zephyr(self):
        events, spans, threads = self.read("zephyr", "idle")
        for call in ("semaphore_take", "semaphore_give"):
            calls = pairs(events, f"{call}_enter", f"{call}_exit", lambda its: its["id"])
            self.check(spans[call], calls)
        own = [event for event in events if event.get("name") == "thread_b"]
        turns = pairs(own, "thread_switched_in", "thread_switched_out", lambda _: 0)
        thread = next(its for its in threads if its["name"].startswith("thread_b "))
        self.assertEqual(thread["running_ns"], sum(length for length, _ in turns))

    def test_kernel(self):
        events, spans, _ = self.read("kernel", "sched_switch")
        for name, stem in [("irq", "irq_handler"), ("softirq", "(irq_)?softirq")]:
            found = pairs(events, f"{stem}_entry", f"{stem}_exit", lambda its: its["cpu_id"])
            self.check(spans[name], found)

        running = {}
        for event in events:
            event["thread"] = running.get(event["cpu_id"])
            if event["event"] == "sched_switch":
                running[event["cpu_id"]] = event["next_tid"]

        labels = {label["name"]: label for label in spans["syscall"]["labels"]}
        opens = pairs(events, "syscall_entry_open", "syscall_exit_open", lambda its: its["thread"])
        self.check(labels["open"], opens)

    def test_ros(self):
        events, spans, _ = self.read("ros", "ros2:rmw_publish")
        ends = ("ros2:callback_start", "ros2:callback_end")
        self.check(
            spans["callback"], pairs(events, *ends, lambda its: (its["vtid"], its["callback"]))
        )
