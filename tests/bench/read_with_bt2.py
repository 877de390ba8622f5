"""Reads every field of a trace's first events with Babeltrace's bindings, as `read.mjs` does."""

import itertools
import sys
import time
from collections.abc import Mapping, Sequence
from numbers import Integral, Real

import bt2  # type: ignore[import-not-found]


def weigh(field: object) -> int:
    """The low bits of each integer, the length of each string, and one for each positive float."""
    if isinstance(field, Integral):
        return int(field) & 0xFF
    if isinstance(field, Real):
        return int(float(field) > 0)
    if isinstance(field, Mapping):
        return sum(map(weigh, field.values()))
    if isinstance(field, Sequence):
        return sum(map(weigh, field))
    return 0 if field is None else len(str(field))


def main() -> None:
    started = time.perf_counter()
    messages = bt2.TraceCollectionMessageIterator(sys.argv[1])
    events = (message.event for message in messages if type(message) is bt2._EventMessageConst)
    count = total = 0
    for event in itertools.islice(events, int(sys.argv[2])):
        count += 1
        total += weigh(event.common_context_field) + weigh(event.specific_context_field)
        total += weigh(event.payload_field)
    print(f"{count} events, sum {total}, in {time.perf_counter() - started} s")


if __name__ == "__main__":
    main()
