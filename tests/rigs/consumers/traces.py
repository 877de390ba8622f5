"""Traces to export, and their events as `ctf print` gives them."""

import atexit
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

SHARED = Path(os.environ["SHARED"])
CTF = Path(os.environ["BIN"], "ctf")
FIXTURES = Path(__file__).resolve().parents[3] / "fixtures"
HOME = Path(tempfile.mkdtemp())
atexit.register(shutil.rmtree, HOME)

REAL = ["zephyr-captures/trace_sample1-trimmed", "tracecompass/perf-taskset2", "tracecompass/ros2"]
members = [f"corpus/{name}" for name in REAL]
subprocess.run(["tar", "-xf", SHARED / "corpus/corpus.tar.xz", "-C", HOME, *members], check=True)
ZEPHYR, PERF, ROS = (HOME / member / "trace" for member in members)
BOARD = FIXTURES / "ctf1/rtos"
RECORDINGS = SHARED / "truth/recordings/freertos"
# A real Zephyr's, in which preempted events were written after later ones.
LATE = SHARED / "truth/recordings/zephyr/inversion-sem-1/trace"
RULES = ("--rules", FIXTURES.parent / "tests/truth/barectf-freertos.toml")
ODD_TYPES = [*sorted(SHARED.glob("cases/dialects/*/trace")), *FIXTURES.glob("*/sensors")]


def ctf(*arguments):
    return subprocess.run([CTF, *arguments], capture_output=True, check=True, timeout=300).stdout


def events(trace, *options):
    return [
        json.loads(line) for line in ctf("print", trace, "--format", "jsonl", *options).splitlines()
    ]


def export(trace, form, *options):
    out = Path(tempfile.mkdtemp(dir=HOME), "out")
    ctf("convert", trace, out, "--to", form, *options)
    return out


def naming(names):
    """A trace in which a thread of each name runs for a millisecond."""
    folder = Path(tempfile.mkdtemp(dir=HOME))
    (folder / "metadata").write_text("""/* CTF 1.8 */
        typealias integer { size = 8; } := u8;
        trace { major = 1; minor = 8; byte_order = le; };
        clock { name = c; freq = 1000; };
        stream {
            event.header := struct { integer { size = 8; map = clock.c.value; } timestamp; };
        };
        event { name = thread_switched_in; fields := struct { u8 thread_id; string name; }; };""")
    turns = enumerate([*names, "last"], 1)
    (folder / "stream").write_bytes(
        b"".join(bytes([number, number]) + name.encode() + b"\0" for number, name in turns)
    )
    return folder


def leaves(value):
    """The numbers, strings and booleans in a value, in order, with the labels joined after each."""
    if isinstance(value, dict) and value.keys() == {"value", "labels"}:
        return [value["value"], "|".join(value["labels"])]
    if isinstance(value, dict | list):
        return [
            leaf
            for inner in (value.values() if isinstance(value, dict) else value)
            for leaf in leaves(inner)
        ]
    return [] if value is None else [value]


def fields(event):
    return leaves([event.get(scope) for scope in ("stream_context", "event_context", "payload")])


def plain(value):
    """One form for what a consumer and JSON each have their own for."""
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, float):
        return {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}.get(str(value), value)
    return str(value) if isinstance(value, int) and not isinstance(value, bool) else value
