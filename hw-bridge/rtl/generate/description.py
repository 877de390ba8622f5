"""Reads and checks the TOML description of a unit's probes."""

import re
import tomllib
from dataclasses import dataclass
from typing import Any

MOST_EVENTS = 256
# The most that Babeltrace reads in one integer.
WIDEST_FIELD = 64
WIDEST_PAYLOAD = 4096
TIMESTAMP_WIDTHS = (8, 16, 24, 32)


class DescriptionError(Exception):
    pass


@dataclass(frozen=True)
class Field:
    name: str
    bits: int
    signed: bool
    base: int
    labels: dict[str, int]


@dataclass(frozen=True)
class Event:
    name: str
    fields: list[Field]

    @property
    def bits(self) -> int:
        return sum(field.bits for field in self.fields)

    @property
    def spare_bits(self) -> int:
        """Events are whole bytes. The last field takes these, so readers show no padding."""
        return -self.bits % 8


@dataclass(frozen=True)
class Description:
    name: str
    clock_hz: int
    timestamp_bits: int
    events: list[Event]


def parse(text: str) -> Description:
    try:
        settings = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise DescriptionError(str(error)) from error
    check_keys(settings, "the description", ["name", "clock_hz", "events"], ["timestamp_bits"])
    events = table(settings["events"], "`events`")
    if not 1 <= len(events) <= MOST_EVENTS:
        raise DescriptionError(f"there must be from 1 to {MOST_EVENTS} events")
    return Description(
        name=identifier(settings["name"], "`name`"),
        clock_hz=integer(settings["clock_hz"], "`clock_hz`", 1, 2**31 - 1),
        timestamp_bits=one_of(
            settings.get("timestamp_bits", 32), "`timestamp_bits`", TIMESTAMP_WIDTHS
        ),
        events=[parse_event(name, fields) for name, fields in events.items()],
    )


def parse_event(name: str, settings: object) -> Event:
    place = f"event `{name}`"
    fields = [
        parse_field(field, value, f"field `{name}.{field}`")
        for field, value in table(settings, place).items()
    ]
    event = Event(identifier(name, place), fields)
    if event.bits > WIDEST_PAYLOAD:
        raise DescriptionError(f"{place} has {event.bits} bits, and the most is {WIDEST_PAYLOAD}")
    if fields and fields[-1].bits + event.spare_bits > WIDEST_FIELD:
        raise DescriptionError(
            f"the last field of {place} would pass {WIDEST_FIELD} bits when it fills the last"
            " byte: put a narrower one last"
        )
    return event


def parse_field(name: str, value: object, place: str) -> Field:
    settings = value if isinstance(value, dict) else {"bits": value}
    check_keys(settings, place, ["bits"], ["signed", "base", "labels"])
    bits = integer(settings["bits"], f"the width of {place}", 1, WIDEST_FIELD)
    signed = settings.get("signed", False)
    if not isinstance(signed, bool):
        raise DescriptionError(f"`signed` of {place} must be true or false")
    lowest = -(2 ** (bits - 1)) if signed else 0
    labels = {}
    for label, number in table(settings.get("labels", {}), f"`labels` of {place}").items():
        where = f"label `{label}` of {place}"
        labels[identifier(label, where)] = integer(number, where, lowest, lowest + 2**bits - 1)
    base = one_of(settings.get("base", 10), f"`base` of {place}", (2, 8, 10, 16))
    return Field(identifier(name, place), bits, signed, base, labels)


def check_keys(
    settings: dict[str, Any], place: str, required: list[str], optional: list[str]
) -> None:
    for key in settings:
        if key not in required + optional:
            known = ", ".join(required + optional)
            raise DescriptionError(f"{place} has the unknown key `{key}` (known: {known})")
    for key in required:
        if key not in settings:
            raise DescriptionError(f"{place} lacks `{key}`")


def table(value: object, place: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise DescriptionError(f"{place} must be a table")
    return value


def identifier(value: object, place: str) -> str:
    if not isinstance(value, str) or not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", value):
        raise DescriptionError(f"{place} must be a letter, then letters, digits or underscores")
    return value


def integer(value: object, place: str, lowest: int, highest: int) -> int:
    if type(value) is not int or not lowest <= value <= highest:
        raise DescriptionError(f"{place} must be an integer from {lowest} to {highest}")
    return value


def one_of(value: object, place: str, choices: tuple[int, ...]) -> int:
    if type(value) is not int or value not in choices:
        raise DescriptionError(f"{place} must be one of {', '.join(map(str, choices))}")
    return value
