"""Building the recorder's examples, and running them under QEMU."""

import json
import os
import re
import socket
import subprocess
import tempfile
import unittest
from contextlib import contextmanager
from pathlib import Path

from bench import BIN, PATIENCE, ROOT, qemu, read, wait_until

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parents[2]
EXAMPLE, RECORDER = PROJECT / "hw-bridge/recorder-example", PROJECT / "hw-bridge/recorder"
BUILT = PROJECT / "dist/recorder-example"
FREERTOS = Path(os.environ["FREERTOS"])
IS_FREERTOS_10 = "KERNEL_VERSION_MAJOR 10" in " ".join(
    (FREERTOS / "include/task.h").read_text().split()
)
TOOL = f"{ROOT}/usr/bin/arm-none-eabi-"
# Each instruction takes 32 ns, so every run is the same.
COUNTED = ("-icount", "shift=5,sleep=off")
NANOS_PER_CYCLE = 40


def run(*command, status=0, **options):
    words = list(map(str, command))
    ran = subprocess.run(words, capture_output=True, text=True, timeout=PATIENCE, **options)
    assert ran.returncode == status, f"{words}: {ran.returncode}: {ran.stderr}"
    return ran


def build(folder, name, *flags, **variables):
    """The recorder must add no warning to the kernel's own."""
    settings = {
        "OUT": folder,
        "FREERTOS": FREERTOS,
        "ARM_GCC": f"{TOOL}gcc",
        "FLAGS": " ".join(flags),
    }
    words = [f"{key}={value}" for key, value in {**settings, **variables}.items()]
    made = run("make", "--always-make", "-C", EXAMPLE, *words, folder / f"{name}.elf")
    assert not re.search(r"recorder/\S+: (warning|note)", made.stderr), made.stderr
    return folder / f"{name}.elf"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Board:
    """`sent` gets the bytes of UART 0."""

    def __init__(self, folder, process):
        self.folder, self.process, self.sent = folder, process, folder / "sent.bin"

    def report(self):
        """Waits until UART 1 has it all."""
        path = self.folder / "report"
        wait_until(
            lambda: read(path).endswith(b"end\t0\n") or self.process.poll() is not None,
            lambda: read(path),
        )
        assert self.process.poll() is None, read(path)
        return {name: int(number) for name, number in re.findall(r"(.*)\t(\d+)", path.read_text())}

    def ask(self, command, **arguments):
        request = {"execute": command, "arguments": arguments}
        self.process.stdin.write(json.dumps(request).encode() + b"\n")
        answers = (json.loads(line) for line in self.process.stdout if line.startswith(b"{"))
        return next(its for its in answers if "return" in its or "error" in its)["return"]

    def port(self):
        devices = self.ask("query-chardev")
        return next(its["filename"] for its in devices if its["label"] == "uart").removeprefix(
            "pty:"
        )


@contextmanager
def booted(folder, program, *options, machine="mps2-an385", has_port=False):
    (folder / "report").unlink(missing_ok=True)
    uart = "pty,id=uart,logfile=sent.bin" if has_port else "file,id=uart,path=sent.bin"
    links = ["-qmp", "stdio", "-chardev", uart, "-serial", "chardev:uart", "-serial", "file:report"]
    pipes = {
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.DEVNULL,
        "bufsize": 0,
    }
    with qemu(
        "arm", "-M", machine, "-kernel", program, *links, *options, cwd=folder, **pipes
    ) as process:
        board = Board(folder, process)
        board.ask("qmp_capabilities")
        yield board


def bare(name):
    """A thread's name without its number."""
    return name.rsplit(" (", 1)[0]


class FirmwareTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.trace = self.folder / "trace"

    def capture_file(self, path, program):
        run(
            BIN / "hw-bridge",
            "capture",
            "--file",
            path,
            "--elf",
            program,
            "-o",
            self.trace,
            "--force",
        )

    def record(self, program, options=COUNTED, **settings):
        """Runs it to its end, into `trace`, and gives its report."""
        with booted(self.folder, program, *options, **settings) as board:
            report = board.report()
        self.capture_file(board.sent, program)
        return report

    def answer(self, command, *options):
        return json.loads(run(BIN / "ctf", command, self.trace, "--json", *options).stdout)

    def events(self, *source):
        printed = run(BIN / "ctf", "print", "--format", "jsonl", *(source or [self.trace]))
        return [json.loads(line) for line in printed.stdout.splitlines()]

    def capture_report(self):
        return json.loads(read(self.trace / ".hw-bridge/report.json"))
