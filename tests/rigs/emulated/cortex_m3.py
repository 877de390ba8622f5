"""Building barectf firmware for an emulated Cortex-M3, and running it."""

import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench import ENVIRONMENT, ROOT, TOOLS, qemu

MACHINE = """-M mps2-an385 -kernel firmware.elf -monitor stdio
    -chardev pty,id=uart,logfile=sent -serial chardev:uart"""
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


def build(source: Path, folder: Path, *options: str) -> None:
    """Makes `firmware.elf` and its `metadata` in `folder`."""
    for name in "config.yaml", "link.ld", "main.c":
        shutil.copyfile(source / name, folder / name)
    (folder / "string.h").write_text(STRING_H)
    (folder / "string.c").write_text(STRING_C)
    (folder / "assert.h").write_text("#define assert(condition) ((void)0)\n")
    subprocess.run(
        [TOOLS / "python/bin/barectf", "generate", "config.yaml"], cwd=folder, check=True
    )
    compiler = ROOT / "usr/bin/arm-none-eabi-gcc"
    subprocess.run([compiler, *options, *COMPILE.split()], cwd=folder, env=ENVIRONMENT, check=True)


@contextmanager
def booted(folder: Path, *options: str) -> Iterator[tuple[subprocess.Popen[bytes], str]]:
    """Gives QEMU, with its monitor on pipes, and the UART's port. `sent` gets the UART's bytes."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with qemu("arm", *MACHINE.split(), *options, cwd=folder, **pipes) as board:
        ports = (re.search(rb"/dev/pts/\d+", line) for line in board.stdout)
        yield board, next(filter(None, ports))[0].decode()
