"""barectf firmware, built here, captured over the UART of an emulated Cortex-M3."""

import json
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from bench import BIN, ENVIRONMENT, PATIENCE, ROOT, SHARED, TOOLS, qemu, read, running, wait_until

FIRMWARE = SHARED / "cortex-m3"
MAGIC = (0xC1FC1FC1).to_bytes(4, "little")
PACKET, PACKETS, EVENTS = 512, 167, 3002
COMPILE = """-mcpu=cortex-m3 -mthumb -O2 -ffreestanding -nostdlib -Tlink.ld -I. -o firmware.elf
    main.c barectf.c string.c -lgcc"""
# All that barectf's code needs of a C library.
STRING_H = """#include <stddef.h>
void *memcpy(void *to, const void *from, size_t count);
size_t strlen(const char *text);
"""
STRING_C = """#include "string.h"
void *memcpy(void *to, const void *from, size_t count) {
    while (count--) ((volatile char *)to)[count] = ((const char *)from)[count];
    return to;
}
size_t strlen(const char *text) {
    size_t count = 0;
    while (((const volatile char *)text)[count]) count++;
    return count;
}
"""


def build(folder):
    for name in "config.yaml", "link.ld", "main.c":
        shutil.copyfile(FIRMWARE / name, folder / name)
    (folder / "string.h").write_text(STRING_H)
    (folder / "string.c").write_text(STRING_C)
    (folder / "assert.h").write_text("#define assert(condition) ((void)0)\n")
    subprocess.run(
        [TOOLS / "python/bin/barectf", "generate", "config.yaml"], cwd=folder, check=True
    )
    compiler = ROOT / "usr/bin/arm-none-eabi-gcc"
    subprocess.run([compiler, *COMPILE.split()], cwd=folder, env=ENVIRONMENT, check=True)


class CortexM3(unittest.TestCase):
    def test_every_packet_that_the_firmware_sends_is_captured(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        build(folder)
        machine = """-M mps2-an385 -kernel firmware.elf -S -monitor stdio
            -chardev pty,id=uart,logfile=sent -serial chardev:uart"""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        board = self.enterContext(qemu("arm", *machine.split(), cwd=folder, **pipes))
        port = next(filter(None, (re.search(rb"/dev/pts/\d+", line) for line in board.stdout)))[0]

        link = ["--serial", port, "--metadata", "metadata", "-o", "trace"]
        with open(folder / "said", "wb") as said:
            command = [BIN / "hw-bridge", "capture", *link]
            bridge = self.enterContext(running(command, cwd=folder, stderr=said))

        def said():
            return read(folder / "said").decode(errors="replace")

        def captured():
            return b"".join(map(read, folder.glob("trace/stream_*")))

        # What the board sends before the port is open is lost, as on a bench.
        wait_until(lambda: "Capturing" in said(), said)
        board.stdin.write(b"cont\n")
        wait_until(lambda: len(captured()) >= PACKETS * PACKET, said)
        bridge.terminate()
        self.assertEqual(bridge.wait(PATIENCE), 0, said())

        sent = read(folder / "sent")
        self.assertEqual(captured(), sent[sent.index(MAGIC) :])
        report = json.loads(read(folder / "trace/.hw-bridge/report.json"))
        self.assertEqual((report["packets"], report["events"]), (PACKETS, EVENTS))
