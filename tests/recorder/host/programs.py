"""Building the recorder for this machine, with sanitizers, and reading what it records."""

import functools
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
RECORDER = HERE.parents[2] / "hw-bridge/recorder"
BIN = Path(os.environ["BIN"]).resolve()
WARNINGS = [
    "-pedantic",
    "-Wall",
    "-Wextra",
    "-Wshadow",
    "-Wconversion",
    "-Wcast-qual",
    "-Wundef",
    "-Werror",
]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
C99, CXX = ("gcc", "-std=c99"), ("g++", "-std=c++11", "-xc++")
BUILT = tempfile.TemporaryDirectory()


def need(tool):
    if not shutil.which(tool):
        assert os.environ.get("CI") != "true", f"{tool} is missing"
        raise unittest.SkipTest(f"*** SKIPPED: this needs {tool} ***")


def compile_with(compiler, *options):
    need(compiler[0])
    command = [*compiler, *WARNINGS, "-D_POSIX_C_SOURCE=200809L", f"-I{HERE}", f"-I{RECORDER}"]
    return subprocess.run([*command, *options], capture_output=True, text=True)


@functools.cache
def build(source, *options, compiler=C99):
    if os.uname().sysname != "Linux":
        raise unittest.SkipTest("*** SKIPPED: the recorder needs a machine with ELF files ***")
    program = Path(tempfile.mkdtemp(dir=BUILT.name)) / "firmware.elf"
    made = compile_with(
        compiler, "-O1", *SANITIZERS, *options, "-pthread", HERE / source, "-o", program
    )
    assert made.returncode == 0, made.stderr
    return program


def run(*command):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=120)


class RecorderTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.raw = self.folder / "raw.bin"

    def record(self, program, *words):
        """Leaves its output in `raw`, and gives what it said."""
        with open(self.raw, "wb") as link:
            # The leak checker cannot run in some sandboxes, and the recorder has no heap.
            environment = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}
            ran = subprocess.run(
                [program, *map(str, words)],
                stdout=link,
                stderr=subprocess.PIPE,
                env=environment,
                timeout=120,
            )
        self.assertEqual(ran.returncode, 0, ran.stderr[-3000:].decode())
        return ran.stderr.decode()

    def ctf(self, *words):
        ran = run(BIN / "ctf", *words)
        self.assertEqual(ran.returncode, 0, ran.stderr)
        return ran.stdout

    def events(self, *source):
        return [
            json.loads(line)
            for line in self.ctf("print", "--format", "jsonl", *source).split("\n")[:-1]
        ]

    def try_capture(self, program, trace):
        source = ["--file", self.raw, "--elf", program]
        return run(BIN / "hw-bridge", "capture", *source, "-o", trace, "--force")

    def capture(self, program):
        """Gives the trace and its report."""
        trace = self.folder / "trace"
        ran = self.try_capture(program, trace)
        self.assertEqual(ran.returncode, 0, ran.stderr)
        return trace, json.loads((trace / ".hw-bridge/report.json").read_text())
