"""Files of rules, and the assertions in them."""

from collections.abc import Callable

from .case import GIB, AnyFiles, Excess, Files, Growth, Sparse
from .traces import PLAIN, classes, packet, record, tsdl

STATS = "ctf stats @/t --rules @/rules.toml"


def on(trace: Files, rules: str | Sparse) -> AnyFiles:
    text = rules.encode() if isinstance(rules, str) else rules
    return {f"t/{name}": content for name, content in trace.items()} | {"rules.toml": text}


def each(count: int, table: Callable[[int], str]) -> str:
    return "".join(map(table, range(count)))


def events(count: int) -> Files:
    return {"metadata": PLAIN, "s": packet(b"".join(record(at, at) for at in range(count)))}


def jobs(count: int) -> Files:
    """The built-in rules make a span of each."""
    names = (f"job{n // 2}_{('begin', 'end')[n % 2]}" for n in range(2 * count))
    metadata = tsdl("".join(f"event {{ name = {its}; id = {n}; }};" for n, its in enumerate(names)))
    return {
        "metadata": metadata,
        "s": packet(b"".join(record(n, 0, n)[:8] for n in range(2 * count))),
    }


def plots(count: int, when: str = "x > {}") -> str:
    return each(count, lambda n: f"[[plot]]\nwhen='{when.format(n)}'\n")


def spans(count: int) -> str:
    return each(count, lambda n: f"[[span]]\nname='s{n}'\nbegin='x=={n}'\nend='x=={n + 1}'\n")


def assertions(count: int, that: str) -> str:
    return each(count, lambda n: f"[[assert]]\nthat='{that.format(n)}'\n")


def fields(count: int) -> str:
    label = each(count, lambda n: f"{{x{n}}}")
    return f"[[span]]\nname='s'\nbegin='x0'\nend='x1'\nlabel='{label}'\n"


def pair_words(count: int) -> str:
    return f"[[pair]]\nbegin={[f'w{n}' for n in range(count)]}\nend=['end']\n"


def long_names(count: int) -> Files:
    trace = classes(count)
    return trace | {"metadata": trace["metadata"].replace(b"name = e", b"name = " + b"e" * 150)}


TERMS = " or ".join(f"name==n{number}" for number in range(3000))
FAULT = "[[fault]]\nwhen=''\naddress='x'\n"
STEPS = "8000000 steps"

EXCESSES = [
    Excess("Rules", lambda: on(events(1), Sparse(b"", 10 * GIB)), "1 MiB", STATS),
    Excess("Endless rules", lambda: on(events(1), ""), "1 MiB", "ctf stats @/t --rules /dev/zero"),
    Excess("Nested rules", lambda: on(events(1), "a=" + "[" * 500_000), "rules.toml:1", STATS),
    Excess(
        "Rules times classes", lambda: on(classes(5000), plots(20_000, "name==e{}")), STEPS, STATS
    ),
    Excess("Terms times classes", lambda: on(classes(5000), plots(15, TERMS)), STEPS, STATS),
    Excess("Fields times classes", lambda: on(classes(10_000), fields(10_000)), STEPS, STATS),
    Excess("Words times classes", lambda: on(classes(10_000), pair_words(90_000)), STEPS, STATS),
    Excess("Rules for one class", lambda: on(events(1000), FAULT * 30_000), "1000", STATS),
    Excess("Warnings", lambda: on(events(1), plots(15, TERMS)), "first 50", STATS),
    Excess(
        "Near names",
        lambda: on(long_names(2000), plots(1000, "name==" + "e" * 150 + "x{}")),
        "first 50",
        STATS,
    ),
    Excess(
        "Assertions",
        lambda: on(events(1), assertions(10_001, "events > {}")),
        "10000 assertions",
        STATS,
    ),
    Excess(
        "Assertions, under",
        lambda: on(jobs(10_000), assertions(10_000, "max(job{}) < 1s")),
        "passed",
        STATS,
    ),
    Excess(
        "Filters in assertions",
        lambda: on(classes(5000), assertions(9000, "count(x1 > {}) < 1")),
        STEPS,
        STATS,
    ),
    Excess(
        "Periods in assertions",
        lambda: on(classes(9000), assertions(1, "max(period(*)) < 1s")),
        STEPS,
        STATS,
    ),
    Excess(
        "Matches of assertions",
        lambda: on(jobs(5000), assertions(9000, "max(*) < {}s")),
        "200000 figures",
        STATS,
    ),
]

GROWTHS = [
    Growth("Rules", lambda n: on(events(20), spans(n)), 200, (STATS,)),
    Growth("Rules with a warning", lambda n: on(events(20), plots(n, "name==n{}")), 500, (STATS,)),
    Growth("Classes under rules", lambda n: on(classes(n), plots(20, "name==e{}")), 200, (STATS,)),
    Growth(
        "Assertions and spans",
        lambda n: on(jobs(n), assertions(n, "max(job{}) < 1s")),
        200,
        (STATS,),
    ),
    Growth(
        "Matches of an assertion",
        lambda n: on(jobs(n), assertions(1, "count(*) < 9")),
        200,
        (STATS,),
    ),
]
