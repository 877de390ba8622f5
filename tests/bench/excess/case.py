"""What is tried, and on which files."""

import os
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from measuring import Command

MIB = 1 << 20
GIB = 1 << 30


@dataclass
class Sparse:
    """A file that goes on with zeros, which take no room on the disk."""

    start: bytes
    size: int


Files = dict[str, bytes]
AnyFiles = Mapping[str, bytes | Sparse]

CAPTURE = "hw-bridge capture --file @/s --metadata @/metadata -o @/out"


@dataclass
class Excess:
    """Input at a limit or past it, and what the command must say of it."""

    name: str
    files: Callable[[], AnyFiles]
    message: str
    command: str = "ctf check @"


@dataclass
class Growth:
    """Input of any size, the usual size, and the commands that must take linear work for it."""

    name: str
    files: Callable[[int], AnyFiles]
    usual: int
    commands: tuple[str, ...]
    status: int = 0


def command_on(files: AnyFiles, line: str, programs: Path, scratch: Path) -> Command:
    """Writes the files to a new folder, for which `@` stands in `line`."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.start if isinstance(content, Sparse) else content)
        if isinstance(content, Sparse):
            os.truncate(path, content.size)
    program, *words = line.split()
    return [programs / program, *(word.replace("@", str(folder)) for word in words)]
