"""GTKWave's converters take the dump, and pyvcd reads from their output what each signal holds."""

import io
import re
import subprocess
import unittest
from bisect import bisect_right
from collections import defaultdict

import pywellen
from traces import BOARD, LATE, ODD_TYPES, PERF, ZEPHYR, events, export, naming
from vcd.reader import TokenKind, tokenize

CHANGES = {
    TokenKind.CHANGE_SCALAR,
    TokenKind.CHANGE_VECTOR,
    TokenKind.CHANGE_REAL,
    TokenKind.CHANGE_STRING,
}


def signals(dump):
    """By their paths: the declaration, the times of the changes, and the values."""
    packed = dump.with_suffix(".fst")
    subprocess.run(["vcd2fst", dump, packed], check=True, capture_output=True)
    text = subprocess.run(["fst2vcd", packed], check=True, capture_output=True).stdout
    scopes, by_code, by_path, now = [], {}, {}, 0
    for token in tokenize(io.BytesIO(text)):
        if token.kind is TokenKind.SCOPE:
            scopes.append(token.data.ident)
        elif token.kind is TokenKind.UPSCOPE:
            scopes.pop()
        elif token.kind is TokenKind.VAR:
            by_path[*scopes, token.data.reference] = by_code[token.data.id_code] = (
                token.data,
                [],
                [],
            )
        elif token.kind is TokenKind.CHANGE_TIME:
            now = token.data
        elif token.kind in CHANGES:
            by_code[token.data.id_code][1].append(now)
            by_code[token.data.id_code][2].append(token.data.value)
    return by_path


def value_at(signal, time):
    declaration, times, values = signal
    value, kind = values[bisect_right(times, time) - 1], declaration.type_.value
    if kind == "string":
        return value.encode().decode("unicode_escape").encode("latin-1").decode()
    if kind == "integer" and int(value) >> (declaration.size - 1):
        return int(value) - (1 << declaration.size)
    return value if kind == "real" else int(value)


def name(text):
    return re.sub(r"^(?=\d)", "_", re.sub(r"[^A-Za-z0-9]", "_", text))


class Vcd(unittest.TestCase):
    def test_each_field_has_its_value_at_its_time(self):
        compared = defaultdict(int)
        for trace in [BOARD, ZEPHYR, LATE, PERF, *ODD_TYPES]:
            with self.subTest(trace):
                found, read = signals(export(trace, "vcd")), events(trace)
                # Of events at one time, the last shows.
                last = {
                    (its["time_ns"] - read[0]["time_ns"], its["stream"], its["name"]): its
                    for its in read
                }
                for (time, stream, title), event in last.items():
                    self.assertIn(time, found[name(stream), name(title), "occurs"][1])
                    for field, value in event.get("payload", {}).items():
                        path = (name(stream), name(title), name(field))
                        if isinstance(value, dict) and "labels" in value and path in found:
                            label = found[*path[:2], f"{path[2]}_label"]
                            self.assertEqual(value_at(label, time), "|".join(value["labels"]))
                            value = value["value"]
                        # An option's signal has the option's name too.
                        if path in found and value not in (None, "NaN", "Infinity", "-Infinity"):
                            got = value_at(found[path], time)
                            if isinstance(value, str) and not value.isascii():
                                got = got.replace("\xa0", " ")
                            # GTKWave writes 16 digits.
                            wanted = float(f"{value:.16g}") if isinstance(value, float) else value
                            self.assertEqual(got, wanted, path)
                            compared[type(value)] += 1
        self.assertEqual(
            {kind for kind, count in compared.items() if count > 10}, {int, float, str, bool}
        )

    def test_surfer_and_gtkwave_read_text_that_is_not_ascii(self):
        exact = ["café", "割り込み😀", "a b\\n$end\t", "µs$"]
        dump = export(naming([*exact, "très long\\n\n"]), "vcd")
        expected = [*exact, "très\xa0long⧵n␊", "last"]
        dump = dump.rename(dump.with_suffix(".vcd"))
        [variable] = [its for its in pywellen.Waveform(str(dump)).all_vars() if its.name == "name"]
        self.assertEqual([value for _, value in variable.signal], expected)
        signal = signals(dump)["stream", "thread_switched_in", "name"]
        self.assertEqual([value_at(signal, time) for time in signal[1]], expected)
