"""Writes a trace unit's Verilog module, NAME_trace.v, and its metadata from one description."""

import argparse
import sys
from pathlib import Path

from description import DescriptionError, parse
from metadata import metadata, trace_uuid
from wrapper import module_name, wrapper


def generate(source: Path, folder: Path) -> None:
    description = parse(source.read_text(encoding="utf-8-sig"))
    uuid = trace_uuid(description)
    files = {
        f"{module_name(description)}.v": wrapper(description, uuid),
        "metadata": metadata(description, uuid),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8", newline="\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="generate", description=__doc__)
    parser.add_argument("description", type=Path, help="the probes, in TOML: see docs/fpga.md")
    parser.add_argument("folder", type=Path, help="where the two files go")
    arguments = parser.parse_args()
    try:
        generate(arguments.description, arguments.folder)
    except (DescriptionError, UnicodeDecodeError) as error:
        sys.exit(f"error: {arguments.description}: {error}")
    except OSError as error:
        sys.exit(f"error: {error.filename}: {error.strerror}")


if __name__ == "__main__":
    main()
