"""The threads of `ctf stats` on every real kernel trace, against plain computations."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from collections import defaultdict
from pathlib import Path

SHARED = Path(os.environ["SHARED"])
RECORDINGS = SHARED / "truth/recordings"
CTF = Path(os.environ["BIN"], "ctf")

# All in the corpus that have switches.
LINUX = [
    "corpus/babeltrace-2011/20110726-lttng-modules-2.0-pre1",
    "corpus/babeltrace/ctf1-lttng-tracefile-rotation",
    "corpus/babeltrace/ctf2-lttng-tracefile-rotation",
    "corpus/tracecompass/bug446190",
    "corpus/tracecompass/flipping-endianness",
    "corpus/tracecompass/many-threads",
    "corpus/tracecompass/perf-taskset2",
    "corpus/tracecompass/synctraces-scp_dest",
    "corpus/tracecompass/synctraces-scp_src",
]
ZEPHYR = ["corpus/zephyr-captures/trace_sample1-trimmed"]

ZEPHYR_RECORDINGS = [
    "deadlock-1",
    "fast",
    "inversion-mutex",
    "inversion-sem-1",
    "late-isr",
    "silence",
]
FREERTOS_RECORDINGS = ["deadlock", "good", "inversion", "leak", "queue", "regress"]

# The values of `prev_state` that mean "still runnable" in these kernels.
PREEMPTED = {0, 1024, 2048, 4096}
# The longest that a CPU may go on idling once a thread is ready for it.
LINUX_WAKE_UP_NS = 1_000_000
RTOS_WAKE_UP_NS = 100_000


def ctf(*arguments):
    return subprocess.run([CTF, *arguments], capture_output=True, timeout=300, check=True).stdout


def events_of(trace):
    for line in ctf("print", trace, "--format", "jsonl").splitlines():
        event = json.loads(line)
        fields = {**event.get("packet_context", {}), **event.get("payload", {})}
        cpu = fields.get("perf_cpu", fields.get("cpu_id", 0))
        yield event["time_ns"], cpu, event["name"].removeprefix("sched:"), fields


class Schedule:
    """What a trace shows of its threads. A turn or a latency is its begin and its end."""

    def __init__(self, trace):
        self.turns = defaultdict(list)
        self.cpus = defaultdict(set)
        self.idle = set()
        # The latencies that the trace shows, and besides those that it does not rule out.
        self.certain, self.possible = defaultdict(set), defaultdict(set)
        # A CPU's first and last turns may reach beyond its events, as far as its packets do.
        self.slack = defaultdict(int)
        self.running, self.ready = {}, {}
        self.first, self.last = {}, {}
        self.has_switched = set()
        for time, cpu, name, fields in events_of(trace):
            self.first.setdefault(cpu, time)
            self.last[cpu] = max(time, self.last.get(cpu, time))
            self.take(time, cpu, name, fields)
        for cpu, (thread, _) in list(self.running.items()):
            self.slack[thread] += max(self.last.values()) - self.last[cpu]
            self.leave(self.last[cpu], cpu, thread)

    def leave(self, time, cpu, thread):
        if cpu not in self.has_switched:
            self.running[cpu] = (thread, self.first[cpu])
            self.slack[thread] += self.first[cpu] - min(self.first.values())
        self.has_switched.add(cpu)
        self.cpus[thread].add(cpu)
        came, since = self.running.pop(cpu, (None, None))
        if came == thread:
            self.turns[thread].append((since, time, cpu))

    def arrive(self, time, cpu, thread):
        self.has_switched.add(cpu)
        self.cpus[thread].add(cpu)
        self.running[cpu] = (thread, time)
        if thread in self.ready:
            self.certain[thread].add((self.ready.pop(thread), time))

    def current(self, cpu):
        return self.running.get(cpu, (None, None))[0]

    def idling(self, cpu, begin, end):
        turns = (turn for thread in self.idle for turn in self.turns[thread] if turn[2] == cpu)
        return max((min(end, until) - max(begin, since) for since, until, _ in turns), default=0)


class Linux(Schedule):
    def __init__(self, trace):
        # Those that `sched_waking` has found on a CPU, and that `sched_wakeup` has not yet woken.
        self.waking = set()
        super().__init__(trace)
        self.idle = {0}

    def take(self, time, cpu, name, fields):
        if name == "sched_switch":
            old, new = (fields.get(f"{s}_tid", fields.get(f"{s}_pid")) for s in ("prev", "next"))
            self.leave(time, cpu, old)
            self.ready.pop(old, None)
            if fields["prev_state"] in PREEMPTED or old in self.waking:
                self.ready[old] = time
            self.waking.discard(old)
            self.arrive(time, cpu, new)
        elif name.startswith("sched_wak"):
            thread = fields.get("tid", fields.get("pid"))
            if all(thread != running for running, _ in self.running.values()):
                self.ready.setdefault(thread, time)
            elif name == "sched_waking":
                self.waking.add(thread)
            else:
                self.waking.discard(thread)


class FreeRtos(Schedule):
    def __init__(self, trace):
        self.is_blocking = False
        super().__init__(trace)

    def take(self, time, cpu, name, fields):
        current = self.current(cpu)
        if name == "task_create" and fields["task_name"] == "IDLE":
            self.idle.add(fields["task"])
        elif name in ("task_delay", "queue_block", "lock_block"):
            self.is_blocking = True
        elif name == "task_ready" and fields["task"] == current:
            self.is_blocking = False
        elif name == "task_ready":
            self.ready.setdefault(fields["task"], time)
        elif name == "task_in":
            if current is not None:
                self.leave(time, cpu, current)
                if not self.is_blocking:
                    self.ready[current] = time
            self.is_blocking = False
            self.arrive(time, cpu, fields["task"])
            if current == fields["task"]:
                # It never left, so this need not count.
                self.certain[current].discard((time, time))
                self.possible[current].add((time, time))


class Zephyr(Schedule):
    """Up to 4.1, which shows no wakings: only the calls that may have caused them."""

    def __init__(self, trace):
        self.awaited, self.left, self.came = {}, {}, {}
        self.calls = defaultdict(list)
        super().__init__(trace)

    def take(self, time, cpu, name, fields):
        thread = fields.get("thread_id", self.current(cpu))
        if name == "thread_switched_out":
            self.leave(time, cpu, thread)
            self.left[thread] = time
        elif name == "thread_switched_in":
            self.arrive(time, cpu, thread)
            self.come_back(time, thread)
            if fields["name"] == "idle":
                self.idle.add(thread)
        elif name.endswith("_blocking"):
            self.awaited[thread] = fields["id"]
            self.calls[thread] = []
        elif name in ("semaphore_give_enter", "mutex_unlock_enter"):
            for waiter in (waiter for waiter, its in self.awaited.items() if its == fields["id"]):
                self.calls[waiter].append(time)
        elif name in ("thread_resume", "thread_wakeup") and thread not in self.awaited:
            self.calls[thread].append(time)
        elif name in ("semaphore_take_exit", "mutex_lock_exit") and thread in self.came:
            latencies = self.came.pop(thread)
            if fields["ret"] == 0:
                (self.certain if len(latencies) == 1 else self.possible)[thread] |= latencies

    def come_back(self, time, thread):
        left, calls = self.left.pop(thread, None), self.calls.pop(thread, [])
        latencies = {(max(call, left or 0), time) for call in calls}
        if self.awaited.pop(thread, None):
            self.came[thread] = latencies
        else:
            # It may have been preempted, or have slept.
            self.possible[thread] |= latencies | {(left, time)}


def thread_id(figures):
    return int(re.search(r"(\w+)\)?$", figures["name"])[1], 0)


def ends(instance):
    return instance["begin_ns"], instance["begin_ns"] + instance["duration_ns"]


class Kernels(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.home = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        corpus = SHARED / "corpus/corpus.tar.xz"
        subprocess.run(["tar", "-xf", corpus, "-C", cls.home, *LINUX, *ZEPHYR], check=True)

    def check(self, trace, schedule, wake_up_ns, *options):
        report = json.loads(ctf("stats", trace, "--json", *options))
        threads = {thread_id(its): its for its in report["threads"] if not its["is_idle"]}
        idle = [its for its in report["threads"] if its["is_idle"]]
        self.assertEqual(schedule.idle & threads.keys(), set())
        self.assertEqual(schedule.turns.keys() - schedule.idle - threads.keys(), set())
        self.assertEqual([its["name"] for its in idle if its["latency"]["count"]], [])
        self.check_running(schedule, schedule.idle, sum(its["running_ns"] for its in idle))
        for thread, figures in threads.items():
            self.check_running(schedule, [thread], figures["running_ns"])
            self.check_latency(schedule, thread, figures["latency"])
            self.check_idling(schedule, thread, figures["latency"], wake_up_ns)
        exact = sum(its["latency"]["count"] for its in threads.values())
        self.assertGreaterEqual(exact, 0.98 * sum(len(schedule.certain[its]) for its in threads))

    def check_running(self, schedule, threads, running_ns):
        least = sum(end - begin for its in threads for begin, end, _ in schedule.turns[its])
        most = least + sum(schedule.slack[its] for its in threads)
        self.assertTrue(least <= running_ns <= most, f"{threads}: {running_ns}, not {least}")

    def check_latency(self, schedule, thread, latency):
        certain, name = schedule.certain[thread], latency["name"]
        every = certain | schedule.possible[thread]
        listed = {ends(instance) for instance in latency["longest"]}
        self.assertEqual(listed - every, set(), f"{name} has latencies that never were")
        self.assertLessEqual(latency["count"], len({end for _, end in every}), name)
        # Only the longest are listed, and only a gap excuses leaving one of those out.
        is_all = len(listed) == latency["count"]
        least = -1 if is_all else min(end - begin for begin, end in listed)
        missing = {(begin, end) for begin, end in certain - listed if end - begin > least}
        self.assertLessEqual(len(missing), latency["uncertain"], f"{name} lacks {missing}")
        self.assertGreaterEqual(latency["count"] + latency["uncertain"], len(certain), name)
        if every == certain and latency["count"] == len(certain):
            self.assertEqual(latency["total_ns"], sum(end - begin for begin, end in certain), name)

    def check_idling(self, schedule, thread, latency, wake_up_ns):
        if len(schedule.cpus[thread]) == 1:
            (cpu,) = schedule.cpus[thread]
            for begin, end in map(ends, latency["longest"]):
                if end - begin > wake_up_ns:
                    idling = schedule.idling(cpu, begin, end)
                    self.assertLessEqual(idling, wake_up_ns, f"{latency['name']} from {begin}")

    def test_linux(self):
        for case in LINUX:
            with self.subTest(case):
                self.check(self.home / case, Linux(self.home / case), LINUX_WAKE_UP_NS)

    def test_zephyr(self):
        recordings = [RECORDINGS / "zephyr" / name / "trace" for name in ZEPHYR_RECORDINGS]
        for trace in [self.home / case for case in ZEPHYR] + recordings:
            with self.subTest(str(trace)):
                self.check(trace, Zephyr(trace), RTOS_WAKE_UP_NS)

    def test_zephyr_with_drops(self):
        """A quarter of its events are dropped, with no count."""
        trace = RECORDINGS / "zephyr/async/trace"
        schedule, report = Zephyr(trace), json.loads(ctf("stats", trace, "--json"))
        for figures in report["threads"]:
            thread = thread_id(figures)
            paired = sum(end - begin for begin, end, _ in schedule.turns[thread])
            self.assertLessEqual(figures["running_ns"], paired, figures["name"])
            self.check_idling(schedule, thread, figures["latency"], RTOS_WAKE_UP_NS)
        gate = subprocess.run([CTF, "stats", trace, "--assert", "losses == 0"], capture_output=True)
        self.assertEqual(gate.returncode, 1)

    def test_freertos(self):
        rules = RECORDINGS / "freertos/rules.toml"
        for name in FREERTOS_RECORDINGS:
            with self.subTest(name):
                trace = RECORDINGS / "freertos" / name
                self.check(trace, FreeRtos(trace), RTOS_WAKE_UP_NS, "--rules", rules)
