"""The decoder with no allocator, on an emulated Cortex-M3."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from bench import BIN, ENVIRONMENT, PATIENCE, ROOT, SHARED, qemu

PROJECT = Path(__file__).resolve().parents[3]
TARGET = BIN.parent / "firmware"
FIRMWARE = TARGET / "thumbv7m-none-eabi/release/decode"
MOST_FLASH, MOST_RAM = 24 << 10, 1 << 10


def ctf(*arguments):
    return subprocess.run([BIN / "ctf", *arguments], capture_output=True, check=False).stdout


def cargo(command, metadata, folder):
    program = folder / f"{metadata.parent.parent.name}-{metadata.parent.name}.rs"
    program.write_bytes(ctf("metadata", metadata, "--to", "rust"))
    subprocess.run(
        ["cargo", command, "--quiet", "--locked", "--release", "--target-dir", TARGET],
        cwd=PROJECT / "ctf-wasm/example-firmware",
        env={**os.environ, "CTF_PROGRAM": str(program)},
        check=True,
    )


class Decoder(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_the_program_of_every_dialect_compiles(self):
        cases = [
            *PROJECT.glob("fixtures/*/*/metadata"),
            *SHARED.glob("cases/dialects/*-0/*/metadata"),
        ]
        self.assertGreater(len(cases), 8)
        for metadata in cases:
            cargo("check", metadata, self.folder)

    def test_it_decodes_a_capture_within_its_memory(self):
        metadata, capture = (SHARED / "cortex-m3" / name for name in ("metadata", "uart-raw.bin"))
        cargo("build", metadata, self.folder)
        board = qemu(
            "arm",
            *("-M", "mps2-an385", "-semihosting", "-kernel", FIRMWARE),
            *("-device", f"loader,addr=0x21000000,data={capture.stat().st_size},data-len=4"),
            *("-device", f"loader,addr=0x21000004,file={capture},force-raw=on"),
            stdout=subprocess.PIPE,
            text=True,
        )
        with board as process:
            *lines, stack = process.communicate(timeout=PATIENCE)[0].splitlines()
            self.assertEqual(process.returncode, 0)

        expected = []
        for line in ctf("print", capture, "--metadata", metadata, "--format", "jsonl").splitlines():
            event = json.loads(line)
            numbers = [value for value in event["payload"].values() if isinstance(value, int)]
            expected.append(" ".join(map(str, [event["cycles"], event["name"], *numbers])))
        self.assertEqual(len(expected), 3002)
        self.assertEqual(lines, expected)

        sizes = subprocess.check_output(
            [ROOT / "usr/bin/arm-none-eabi-size", FIRMWARE], env=ENVIRONMENT
        )
        code, data, zeroed = map(int, sizes.splitlines()[1].split()[:3])
        flash, ram = code + data, data + zeroed + int(stack.removeprefix("stack "))
        print(f"\nFlash: {flash} bytes. RAM, with the stack: {ram} bytes.")
        self.assertLessEqual(flash, MOST_FLASH)
        self.assertLessEqual(ram, MOST_RAM)
