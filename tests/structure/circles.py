"""Fails if modules import each other in a circle, or if a crate has grown too large.

A module and its own children may import each other. A folder counts as one module, so two folders
are in a circle even if no two of their files are. A name that a parent re-exports counts as an
import of the module that defines it. In TypeScript, imports of types count too.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MOST_LINES = 10_000
USE = re.compile(r"^ *(?:pub(?:\(\w+\))? )?use ([\w\s:,{}*]+);", re.MULTILINE)

Module = tuple[str, ...]
# The module that imports, the one that it imports, and how to say so.
Import = tuple[Module, Module, str]


def without_tests(text: str) -> str:
    return re.split(r"^#\[cfg\(test\)\]\nmod \w+ \{", text, flags=re.MULTILINE)[0]


def read_modules(source: Path) -> dict[Module, str]:
    modules = {}
    for file in sorted(source.rglob("*.rs")):
        parts = file.relative_to(source).with_suffix("").parts
        if "tests" not in parts:
            is_folder = parts[-1] == "mod" or parts in {("lib",), ("main",)}
            modules[parts[:-1] if is_folder else parts] = without_tests(file.read_text())
    return modules


def expand(tree: str) -> Iterator[list[str]]:
    """The paths of a `use` tree, such as `a::{b, c::{d, e}}`."""
    stack: list[list[str]] = [[]]
    path: list[str] = []
    for token in re.findall(r"\w+|[{},*]", re.sub(r"\s+as\s+\w+", "", tree) + ","):
        if token == "{":
            stack.append(stack[-1] + path)
        elif token not in ",}":
            path.append(token)
            continue
        elif path:
            yield stack[-1] + path
        if token == "}":
            stack.pop()
        path = []


class Crate:
    def __init__(self, source: Path) -> None:
        self.modules = read_modules(source)
        self.uses: dict[Module, list[list[str]]] = {}
        for module, text in self.modules.items():
            code = re.sub(r"//.*", "", text)
            trees = USE.findall(code)
            trees += re.findall(r"\b(?:crate|super)(?:::\w+)+", USE.sub("", code))
            self.uses[module] = [path for tree in trees for path in expand(tree)]

    def resolve(
        self, module: Module, path: list[str], seen: Sequence[Module] = ()
    ) -> Module | None:
        """The module that defines what `path` names in `module`, if it is of this crate."""
        for at, name in enumerate(path):
            if name == "crate":
                module = ()
            elif name == "super":
                module = module[:-1]
            elif (*module, name) in self.modules:
                module = (*module, name)
            elif name != "self":
                if at == 0:
                    return None
                imports = (use for use in self.uses[module] if use[-1] == name)
                onward = (self.resolve(module, use, (*seen, module)) for use in imports)
                return module if module in seen else next(onward, module)
        return module

    def imports(self) -> Iterator[Import]:
        for module, paths in self.uses.items():
            for path in paths:
                target = self.resolve(module, path) or ()
                yield module, target, f"{'::'.join(module)} uses {'::'.join(target)} ({path[-1]})"

    def lines(self) -> int:
        return sum(text.count("\n") for text in self.modules.values())


def typescript_imports(source: Path) -> Iterator[Import]:
    for file in sorted(source.rglob("*.ts*")):
        for path in re.findall(r"(?:from |import[ (])'(\.[^']+)\.js'", file.read_text()):
            ours, theirs = file.with_suffix(""), (file.parent / path).resolve()
            module, target = (it.relative_to(ROOT).parts for it in (ours, theirs))
            yield module, target, f"{file.relative_to(source)} imports {path}"


def circles(found: Iterable[Import]) -> Iterator[str]:
    imports: dict[Module, dict[Module, str]] = defaultdict(dict)
    for module, target, example in found:
        for depth, (ours, theirs) in enumerate(zip(module, target, strict=False), start=1):
            if ours != theirs:
                imports[module[:depth]][target[:depth]] = example
                break
    while True:
        try:
            TopologicalSorter(imports).prepare()
            return
        except CycleError as error:
            circle = error.args[1][::-1]
            steps = list(zip(circle, circle[1:], strict=False))
            yield "a circle: " + "; ".join(imports[one][other] for one, other in steps)
            del imports[steps[-1][0]][steps[-1][1]]


def faults(source: Path) -> Iterator[str]:
    crate = Crate(source)
    yield from circles(crate.imports())
    if crate.lines() > MOST_LINES:
        yield f"{crate.lines():,} lines without tests, which is over {MOST_LINES:,}"


def main() -> int:
    sources = [*ROOT.glob("ctf-wasm/crates/*/src"), ROOT / "ctf-wasm/src", ROOT / "hw-bridge/src"]
    found = [f"{it.relative_to(ROOT)}: {fault}" for it in sorted(sources) for fault in faults(it)]
    for folder in ("ctf-wasm/js", "www"):
        found += [f"{folder}: {it}" for it in circles(typescript_imports(ROOT / folder))]
    print(*found, sep="\n", end="\n" if found else "")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
