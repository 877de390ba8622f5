"""Findings, explanations and the figures of objects on real traces, against plain computations."""

import json
import subprocess
import tempfile
import unittest
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

from test_kernels import (
    CTF,
    FREERTOS_RECORDINGS,
    LINUX,
    RECORDINGS,
    SHARED,
    ZEPHYR,
    ZEPHYR_RECORDINGS,
    ctf,
    events_of,
)

RULES = ["--rules", Path(__file__).parents[1] / "truth/barectf-freertos.toml"]


def answer(*words):
    return json.loads(ctf(*words, "--json"))


def seconds(nanos):
    return f"{nanos // 10**9}.{nanos % 10**9:09}"


def by_name(figures):
    return {its["name"].split(" (")[0]: its for its in figures}


def summary(span):
    return span["count"], span["total_ns"], span["max_ns"]


def summed(lengths):
    return len(lengths), sum(lengths), max(lengths, default=None)


class FreeRtos:
    """What the events say of locks, queues and the heap."""

    def __init__(self, trace):
        self.waits, self.holds, self.depths = (defaultdict(list) for _ in range(3))
        self.failures, self.names, self.most_bytes = Counter(), {}, 0
        task, asked, taken, blocks = None, {}, {}, {}
        for time, _, name, fields in events_of(trace):
            thing = self.names.get(fields.get("obj"))
            if name == "obj_name":
                self.names[fields["obj"]] = fields["obj_name"]
            elif name == "task_in":
                task = fields["task"]
            elif name == "lock_block":
                asked.setdefault(task, time)
            elif name == "lock_take":
                taken[thing] = time
                if task in asked:
                    self.waits[thing].append(time - asked.pop(task))
            elif name == "lock_give" and thing in taken:
                self.holds[thing].append(time - taken.pop(thing))
            elif name in ("queue_send", "queue_recv"):
                self.depths[thing].append(fields["depth"])
            elif name == "queue_send_failed":
                self.failures[thing] += 1
            elif name == "malloc":
                blocks[fields["addr"]] = fields["size"]
                self.most_bytes = max(self.most_bytes, sum(blocks.values()))
            elif name == "free":
                del blocks[fields["addr"]]


class Recordings(unittest.TestCase):
    def test_locks_queues_and_the_heap_of_freertos(self):
        for name in FREERTOS_RECORDINGS:
            with self.subTest(name):
                trace = RECORDINGS / "freertos" / name
                plain, report = FreeRtos(trace), answer("stats", trace, *RULES)
                locks, queue = by_name(report["locks"]), by_name(report["queues"])["adc_q"]
                for lock in ("fs", "cfg", "spi"):
                    self.assertEqual(summary(locks[lock]["waits"]), summed(plain.waits[lock]))
                    self.assertEqual(summary(locks[lock]["holds"]), summed(plain.holds[lock]))
                self.assertEqual(queue["depth"]["max"]["value"], max(plain.depths["adc_q"]))
                self.assertEqual(queue["failed_sends"], plain.failures["adc_q"])
                self.assertEqual(report["heap"]["bytes"]["max"]["value"], plain.most_bytes)

    def test_each_recording_has_the_findings_that_were_planted(self):
        planted = {
            "freertos/good": [],
            "freertos/regress": [],
            "freertos/inversion": ["priority-inversion"],
            "freertos/queue": ["queue-full"],
            "freertos/deadlock": ["deadlock"],
            "freertos/leak": ["leak"],
        }
        for name, kinds in planted.items():
            findings = answer("diagnose", RECORDINGS / name, *RULES)["findings"]
            self.assertEqual([found["kind"] for found in findings], kinds, name)

    def test_the_longest_wait_for_a_lock_is_what_zephyr_measured(self):
        for name in ("inversion-sem-1", "inversion-mutex"):
            folder = RECORDINGS / "zephyr" / name
            bug = json.loads((folder / "truth.json").read_text())["bug"]
            worst = ["--worst", f"wait({bug['object']})", "--elf", RECORDINGS / "zephyr/names.elf"]
            around = ["--begin", seconds(bug["hold_begin_ns"]), "--end", "6.4"]
            why = answer("why", folder / "trace", *worst, *around)
            self.assertTrue(why["thread"].startswith(bug["victim"]), why)
            self.assertTrue(why["parts"][0]["by"].startswith(bug["holder"]), why)
            # The firmware's own figure includes the tracing of the call's two ends.
            self.assertAlmostEqual(why["duration_ns"], bug["duration_ns"], delta=50_000)

    def test_the_parts_of_any_stretch_add_up(self):
        traces = [[RECORDINGS / "freertos" / name, *RULES] for name in FREERTOS_RECORDINGS]
        traces += [[RECORDINGS / "zephyr" / name / "trace"] for name in ZEPHYR_RECORDINGS]
        for words in traces:
            report = answer("stats", *words)
            for place, thread in enumerate(report["threads"]):
                begin = report["begin_ns"] + report["duration_ns"] * place // 23
                length = report["duration_ns"] // (3 + place**3)
                stretch = ["--begin", seconds(begin), "--end", seconds(begin + length)]
                why = answer("why", *words, "--thread", thread["name"], *stretch)
                sums = [sum(its["duration_ns"] for its in why[key]) for key in ("parts", "blame")]
                self.assertEqual(sums, [length, length], (words[0], thread["name"]))


class Corpus(unittest.TestCase):
    SCP = "corpus/tracecompass/synctraces-scp_src"
    SCP_ID, SSH_ID, NET_RX = 7421, 7422, 3

    @classmethod
    def setUpClass(cls):
        cls.home = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        corpus = SHARED / "corpus/corpus.tar.xz"
        subprocess.run(["tar", "-xf", corpus, "-C", cls.home, *LINUX, *ZEPHYR], check=True)
        cls.events = list(events_of(cls.home / cls.SCP / "trace"))

    def walk(self):
        """Each event of the one CPU, with the thread and the interrupts that it comes in."""
        thread, interrupts = None, []
        for time, _, name, fields in self.events:
            yield time, name, fields, thread, tuple(interrupts)
            if name == "sched_switch":
                thread = fields["next_tid"]
            elif name in ("irq_handler_entry", "softirq_entry"):
                interrupts.append(fields.get("vec"))
            elif name in ("irq_handler_exit", "softirq_exit"):
                interrupts.pop()

    def waits(self, waiter):
        """The begin and the end of each, and the thread and the interrupts that end it."""
        since = None
        for time, name, fields, thread, interrupts in self.walk():
            if name == "sched_switch" and fields["prev_tid"] == waiter:
                since = None if fields["prev_state"] in (0, 512) else time
            elif name == "sched_wakeup" and fields["tid"] == waiter and since:
                yield since, time, thread, interrupts
                since = None

    def test_the_longest_wait_of_scp_goes_through_ssh_to_the_network(self):
        begin, end, *waker = max(self.waits(self.SCP_ID), key=lambda wait: wait[1] - wait[0])
        self.assertEqual(waker, [self.SSH_ID, ()])

        def overlap(since, until):
            return max(0, min(end, until) - max(begin, since))

        at_work = sum(
            overlap(before[0], after[0])
            for before, after in pairwise(self.walk())
            if after[3:] == (self.SSH_ID, ())
        )
        for_network = sum(
            overlap(since, until)
            for since, until, _, interrupts in self.waits(self.SSH_ID)
            if interrupts[-1:] == (self.NET_RX,)
        )
        stretch = ["--thread", "scp", "--begin", seconds(begin), "--end", seconds(end)]
        why = answer("why", self.home / self.SCP / "trace", *stretch)
        [part] = why["parts"]
        self.assertEqual((part["state"], part["by"]), ("blocked", "ssh (7422)"))
        self.assertEqual(part["duration_ns"], end - begin)
        self.assertEqual(
            [(chain["text"], chain["duration_ns"]) for chain in why["chains"][:2]],
            [
                ("scp waited for ssh, which waited for isr NET_RX", for_network),
                ("scp waited for ssh, which was at work", at_work),
            ],
        )

    def test_the_only_finding_is_a_tick_that_came_after_a_silence(self):
        for name in LINUX + ZEPHYR:
            command = [CTF, "diagnose", self.home / name / "trace", "--json"]
            findings = json.loads(subprocess.run(command, capture_output=True).stdout)["findings"]
            if name != self.SCP:
                self.assertEqual(findings, [], name)
                continue
            [found] = findings
            ticks = [time for time, _, name, _ in self.events if name == "hrtimer_expire_entry"]
            before, after = max(pairwise(ticks), key=lambda pair: pair[1] - pair[0])
            self.assertEqual((found["kind"], found["object"]), ("late-period", "isr TIMER"))
            self.assertAlmostEqual(found["begin_ns"] + found["duration_ns"], after, delta=100_000)
            self.assertAlmostEqual(
                found["duration_ns"], after - before - 10**9 // 300, delta=100_000
            )
