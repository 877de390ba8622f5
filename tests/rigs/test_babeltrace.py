"""The options that `ctf print` shares with Babeltrace, against `babeltrace2` on real traces."""

import itertools
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

SHARED = Path(os.environ["SHARED"])
CTF = Path(os.environ["BIN"], "ctf")
CASES = {
    "kernel": "babeltrace/ctf1-multi-domains-kernel",
    "user": "babeltrace/ctf1-multi-domains-ust",
    "rotated": "babeltrace/ctf1-lttng-tracefile-rotation",
    "old kernel": "tracecompass/bug446190",
    "old user": "tracecompass/debuginfo-test-app3",
    "ros": "tracecompass-incubator/ros1-pub-sub-10",
    "enumerations": "babeltrace2-ruby/thapi-opencl",
    "one process": "babeltrace/ctf1-session-rotation-3-ust-pid-10352",
}
NAMES = ["all", "none", "payload", "context", "scope", "header", "args,ctx", "none,header,scope"]
FIELDS = ["all", "trace", "trace:hostname,trace:domain", "trace:procname,trace:vpid", "loglevel"]
# Babeltrace 2.0 writes no colours into a pipe without this, whatever --color says.
COLOURED = {"BABELTRACE_TERM_COLOR": "always"}
TIES = """/* CTF 1.8 */
typealias integer { size = 8; } := u8;
trace { major = 1; minor = 8; byte_order = le;
    packet.header := struct { u8 stream_id; u8 stream_instance_id; }; };
clock { name = c; freq = 1000; };
typealias integer { size = 8; map = clock.c.value; } := cycles;
""" + "".join(
    f"""stream {{ id = {kind};
    packet.context := struct {{ cycles timestamp_begin; cycles timestamp_end; }};
    event.header := struct {{ cycles timestamp; }}; }};
event {{ name = e; stream_id = {kind}; fields := struct {{ u8 cpu; }}; }};
"""
    for kind in (0, 1)
)


def printed(command, variables):
    environment = {**os.environ, "TZ": "Asia/Kolkata", "TERM": "xterm", **variables}
    done = subprocess.run(command, capture_output=True, env=environment, timeout=300, check=True)
    return done.stdout.splitlines()


def is_stale(ours, theirs):
    """For an empty string, Babeltrace 2.0.4 prints what the field held in an earlier event."""
    parts = (ours or b"").split(b'""')
    text = rb'"(?:[^"\\]|\\.)*"'
    return ours != theirs and re.fullmatch(text.join(map(re.escape, parts)), theirs or b"")


class Babeltrace(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.home = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        members = [f"corpus/{case}" for case in CASES.values()]
        archive = SHARED / "corpus/corpus.tar.xz"
        subprocess.run(["tar", "-xf", archive, "-C", cls.home, *members], check=True)
        cls.traces = {name: [cls.home / "corpus" / case / "trace"] for name, case in CASES.items()}
        cls.traces["both"] = cls.traces["kernel"] + cls.traces["user"]

    def same(self, trace, *options, **variables):
        """Gives the lines, which both programs print."""
        theirs = printed(["babeltrace2", *trace, *options], variables)
        ours = printed([CTF, "print", *trace, *options], variables)
        for line, expected in itertools.zip_longest(ours, theirs):
            if not is_stale(line, expected):
                self.assertEqual(line, expected, (trace, options))
        return ours

    def test_names_and_fields(self):
        choices = [[f"--names={names}"] for names in NAMES] + [
            [f"--fields={its}"] for its in FIELDS
        ]
        choices += [
            ["-n", "all", "--fields", "all", flag] for flag in ("--no-delta", "--clock-cycles")
        ]
        choices += [["--names=scope", "--names=context", "--fields=emf,callsite"]]
        for trace, options in itertools.product(self.traces.values(), choices):
            self.assertTrue(self.same(trace, *options))

    def test_colours(self):
        for trace in self.traces.values():
            for options in ["--color=always"], ["--names=all", "--fields=all"]:
                self.assertIn(b"\x1b[", self.same(trace, *options, **COLOURED)[0])
            self.same(trace, "--color=auto", **COLOURED, TERM="xterm-kitty")
            for when in "never", "auto":
                self.assertNotIn(b"\x1b", self.same(trace, f"--color={when}")[0])

    def test_ranges_and_offsets(self):
        for trace in self.traces.values():
            for shift in [], ["--clock-offset=-3600", "--clock-offset-ns", "1999999999"]:
                for style in [], ["--clock-seconds"], ["--clock-date", "--clock-gmt"]:
                    lines = self.same(trace, *shift, *style)
                    ends = (lines[len(lines) // 3], lines[len(lines) // 2])
                    begin, end = (line[1:].split(b"]")[0].decode() for line in ends)
                    text = f"[{begin},{end}]" if shift else f"{begin},{end}"
                    part = self.same(trace, *shift, *style, f"--timerange={text}")
                    self.assertTrue(0 < len(part) < len(lines))
            self.same(trace, "--clock-offset-ns=-1")

    def test_the_intersection_of_streams(self):
        shorter = 0
        for trace in (trace for name, trace in self.traces.items() if name != "ros"):
            shorter += len(self.same(trace, "--stream-intersection")) < len(self.same(trace))
        self.assertGreaterEqual(shorter, 2)
        # Its streams have no time in common.
        for program in ["babeltrace2"], [CTF, "print"]:
            command = [*program, *self.traces["ros"], "--stream-intersection"]
            done = subprocess.run(command, capture_output=True, timeout=300)
            self.assertEqual((done.returncode, done.stdout), (1, b""))

    def test_events_of_one_time_come_in_the_order_of_their_streams_ids(self):
        trace = self.home / "ties"
        trace.mkdir()
        (trace / "metadata").write_text(TIES)
        for name, (kind, cpu) in {"a_15": (1, 15), "a_4": (1, 4), "b_9": (0, 9)}.items():
            (trace / name).write_bytes(bytes([kind, cpu, 7, 9, 7, cpu, 9, cpu]))
        cpus = [re.search(rb"cpu = (\d+)", line)[1] for line in self.same([trace])]
        self.assertEqual(cpus, [b"9", b"4", b"15"] * 2)
