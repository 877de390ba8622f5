"""Saved statistics."""

import json
from collections.abc import Callable

from .case import GIB, MIB, Excess, Files, Growth, Sparse
from .rules import assertions

DIFF = "ctf diff @/a.json @/b.json"
HELD = f"{DIFF} --rules @/rules.toml"
NAMES = 100_000

Entry = dict[str, object]


def baseline(**lists: object) -> bytes:
    losses = {"lost_events": 0, "lost_packets": 0, "skipped_bytes": 0}
    usual: Entry = {"classes": [], "threads": [], "spans": [], "periods": []}
    whole = {"duration_ns": 10**9, "events": 1, "losses": losses} | usual | lists
    return json.dumps(whole, separators=(",", ":")).encode()


def twice(text: bytes, rules: str = "") -> Files:
    return {"a.json": text, "b.json": text, "rules.toml": rules.encode()}


def many(count: int, entry: Callable[[int], Entry]) -> list[Entry]:
    return list(map(entry, range(count)))


def bare_span(number: int) -> Entry:
    return {"name": f"s{number}", "count": 1, "open": 0, "uncertain": 0, "total_ns": 1}


def span(number: int) -> Entry:
    figures = {f"{name}_ns": 5 for name in ("mean", "median", "p99", "jitter")}
    longest = [{"begin_ns": 0, "duration_ns": 9, "event": 0, "label": "", "lane": ""}]
    rest = {"min_ns": 1, "max_ns": 9, "histogram": [1] * 32, "longest": longest}
    return bare_span(number) | figures | rest


def finding(number: int) -> Entry:
    place = {"begin_ns": 100 + number, "duration_ns": 1, "thread": f"t{number}"}
    return {"kind": "starvation", "text": "", "count": 1, "threads": [], "effects": []} | place


def spans_and_findings(count: int) -> Files:
    return twice(baseline(spans=many(count, span), findings=many(count, finding)))


def locks_of_one_name(count: int) -> Files:
    return twice(baseline(locks=[{"name": "m", "contention": 0, "holds": span(0)}] * count))


def repeated(key: str, item: bytes, around: bytes = b"[%s]") -> Files:
    """As many as fit in the file."""
    items = (item + b",") * (127 * MIB // (len(item) + 1)) + item
    return {"a.json": baseline(**{key: "@"}).replace(b'"@"', around % items)}


def labels_of_long_name() -> Files:
    return twice(
        baseline(spans=[span(0) | {"name": "n" * 60_000, "labels": many(50_000, bare_span)}])
    )


def unlike_baselines() -> Files:
    """With no name in common, and each as long as counts for one."""

    def side(letter: str) -> bytes:
        return baseline(spans=many(NAMES, lambda n: span(n) | {"name": f"{letter}{n:062}"}))

    return {"a.json": side("a"), "b.json": side("b")}


def long_reason() -> Files:
    unchecked = [{"kinds": ["starvation"], "reason": "r" * 60_000}]
    before = baseline(findings=[], unchecked=unchecked)
    return {"a.json": before, "b.json": baseline(findings=many(50_000, finding))}


def held_to(count: int, that: str, spans: int) -> Files:
    return twice(baseline(spans=many(spans, span)), assertions(count, that))


ALONE = "ctf diff @/a.json @/a.json"
IN_FINDING = b'[{"threads":[%s]}]'

EXCESSES = [
    Excess("Baseline", lambda: {"a.json": Sparse(baseline(), 10 * GIB)}, "128 MiB", ALONE),
    Excess("Endless baseline", dict, "128 MiB", "ctf diff /dev/zero /dev/zero"),
    Excess(
        "Nested baseline", lambda: twice(baseline()[:-1] + b',"a":' + b"[" * MIB), "line 1", DIFF
    ),
    Excess(
        "Names in a baseline",
        lambda: repeated("spans", json.dumps(bare_span(0)).encode()),
        f"{NAMES} names",
        ALONE,
    ),
    Excess(
        "Names in a baseline, under",
        unlike_baselines,
        "significant",
        DIFF,
    ),
    Excess(
        "Texts in a baseline",
        lambda: repeated("findings", b'""', IN_FINDING),
        "2000000 texts",
        ALONE,
    ),
    Excess("Labels of a long name", labels_of_long_name, f"{NAMES} names", DIFF),
    Excess("A long reason", long_reason, "rrr…", DIFF),
    Excess("A text in a baseline", lambda: twice(baseline(doubt="d" * MIB)), "64 KiB", DIFF),
    Excess(
        "Figures that are lacking",
        lambda: held_to(10_000, "max(t{}) < 1s", 20_000),
        "lacks this figure",
        HELD,
    ),
    Excess(
        "Matches in a baseline",
        lambda: held_to(9000, "max(*) < +{}%", 5000),
        "200000 figures",
        HELD,
    ),
]

GROWTHS = [
    Growth("Figures and findings", spans_and_findings, 300, (DIFF,)),
    Growth("Locks of one name", locks_of_one_name, 500, (DIFF,)),
    Growth("Assertions on a baseline", lambda n: held_to(n, "max(s{}) < +1%", n), 200, (HELD,)),
]
