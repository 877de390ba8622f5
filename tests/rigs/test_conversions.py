"""Every readable public trace and dialect case, through JSON CTF, CTF 1.8 and CTF 2."""

import csv
import json
import os
import re
import subprocess
import tarfile
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SHARED = Path(os.environ["SHARED"])
CTF = Path(os.environ["BIN"], "ctf")
EXCEPTIONS = Path(__file__).with_name("conversion-exceptions.tsv")
# What a copy of a trace may call otherwise.
PLACE = re.compile(rb'"trace":"(\\.|[^"\\])*",')
PACKET_CONTEXT = re.compile(rb',"packet_context":\{[^{}]*\}')
IDENTITY = re.compile(rb'^\{("time_ns":-?\d+,"cycles":\d+,)?.*?("id":\d+).*', re.MULTILINE)


def run(*command):
    return subprocess.run(command, capture_output=True, timeout=300, check=False)


def printed(trace):
    return PLACE.sub(b"", run(CTF, "print", trace, "--format", "jsonl").stdout)


def convert(trace, out, form):
    """Gives the warnings about what has changed."""
    said = run(CTF, "convert", trace, out, "--to", form).stderr.decode(errors="replace")
    assert out.exists(), said
    return re.findall(r"^warning: .*(?:has no|anew|without their).*", said, re.MULTILINE)


def through_json(trace, events, folder):
    changes = convert(trace, folder / "a.json", "json")
    got = printed(folder / "a.json")
    if changes:
        got, events = PACKET_CONTEXT.sub(b"", got), PACKET_CONTEXT.sub(b"", events)
    assert got == events, "the values differ"
    # The text has every stored value, sizes included, so only padding can differ if it does not.
    convert(folder / "a.json", folder / "b.json", "json")
    a, b = (
        sorted((folder / name).rglob("*.json")) or [folder / name] for name in ("a.json", "b.json")
    )
    assert [its.read_bytes() for its in a] == [its.read_bytes() for its in b], "the bytes differ"


def through_binary(form):
    def check(trace, events, folder):
        changes = convert(trace, folder / form, form)
        said = run(CTF, "check", folder / form).stderr.decode(errors="replace")
        assert not re.search("^error: [^ ]*/metadata:", said, re.MULTILINE), said[:300]
        got = printed(folder / form).replace(b',"name":"<unknown>"', b"")
        if changes:
            got, events = (sorted(IDENTITY.findall(its)) for its in (got, events))
        assert got == events, "the values differ"

    return check


def in_babeltrace(_, events, folder):
    read = run("babeltrace2", folder / "ctf1", "-c", "sink.utils.counter", "-p", "step=+0")
    assert read.returncode == 0, read.stderr.decode(errors="replace").split("\n")[0][-250:]
    count = int(re.search(rb"(\d+) Event messages?", read.stdout)[1])
    assert count == events.count(b"\n"), f"it reads {count} events"


CHECKS = {
    "json": through_json,
    "ctf1": through_binary("ctf1"),
    "ctf2": through_binary("ctf2"),
    "babeltrace": in_babeltrace,
}


def failures(case):
    name, trace = case
    events, found = printed(trace), {}
    with tempfile.TemporaryDirectory() as folder:
        for title, check in CHECKS.items():
            try:
                check(trace, events, Path(folder))
            except AssertionError as failure:
                found[name, title] = str(failure)
    return found


def rows(path):
    with open(path) as table:
        return list(csv.DictReader(table, delimiter="\t"))


class Conversions(unittest.TestCase):
    def test_every_readable_trace_keeps_its_events(self):
        home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        with tarfile.open(SHARED / "corpus/corpus.tar.xz") as archive:
            archive.extractall(home)
        listed = [
            row["case"] for row in rows(SHARED / "corpus/index.tsv") if row["want"] != "refuse"
        ]
        cases = [(name, home / "corpus" / name / "trace") for name in listed]
        for folder in sorted((SHARED / "cases/dialects").iterdir()):
            if not json.loads((folder / "expected.json").read_text()).get("args"):
                cases.append((folder.name, folder / "trace"))
        self.assertGreater(len(cases), 1100)

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            found = {key: why for its in pool.map(failures, cases) for key, why in its.items()}
        known = {(row["case"], row["check"]) for row in rows(EXCEPTIONS)}
        news = [
            f"{case}\t{check}\t{why}"
            for (case, check), why in found.items()
            if (case, check) not in known
        ]
        self.assertFalse(news, "\n" + "\n".join(news))
        self.assertFalse(known - found.keys(), "these are no exceptions any more")
