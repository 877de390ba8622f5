"""A wrong parameter or description is refused, with its cause."""

import re
import sys
import tempfile
import unittest
from pathlib import Path

from tools import EXAMPLE, ROOT, RTL, attempt, generate, need, search_path

UNIT = "ctf_trace_unit"
# A module's parameter, a good and a bad value on either side of a limit, and the message.
PARAMETERS = [
    (UNIT, "PROBES", 256, 257, "PROBES_must_be_from_1_to_256"),
    (UNIT, "DATA_BITS", 8, 9, "DATA_BITS_must_be_the_sum_of_PROBE_BITS"),
    (UNIT, "TIMESTAMP_BITS", 24, 20, "TIMESTAMP_BITS_must_be_8_16_24_or_32"),
    (UNIT, "PACKET_BYTES", 70, 69, "PACKET_BYTES_must_hold_the_64_byte_header"),
    (UNIT, "PACKET_BYTES", 65536, 65537, "PACKET_BYTES_must_be_at_most_65536"),
    (UNIT, "QUEUE_DEPTH", 2, 1, "QUEUE_DEPTH_must_be_a_power_of_2"),
    (UNIT, "QUEUE_DEPTH", 128, 100, "QUEUE_DEPTH_must_be_a_power_of_2"),
    (UNIT, "IDLE_CYCLES", 1, 0, "IDLE_CYCLES_must_be_at_least_1"),
    (UNIT, "LATENCY_CYCLES", 1, 0, "LATENCY_CYCLES_must_be_at_least_1"),
    ("ctf_uart_tx", "BAUD", 921_600, 5_000_000, "BAUD_must_divide_CLOCK_HZ"),
    ("ctf_uart_tx", "BAUD", 115_200, 0, "BAUD_must_divide_CLOCK_HZ"),
    ("bus_trace", "CLOCK_HZ", 48_000_000, 50_000_000, "CLOCK_HZ_must_be_48000000"),
]

HEAD = 'name = "x"\nclock_hz = 1000\n'
EVENT = HEAD + "[events.e]\n"
DESCRIPTIONS = [
    ("name =", "line 1"),
    ('name = "x"\n[events.e]', "lacks `clock_hz`"),
    ('name = "x y"\nclock_hz = 1\n[events.e]', "`name` must be a letter"),
    ('name = "x"\nclock_hz = 48e6\n[events.e]', "`clock_hz` must be an integer"),
    (HEAD + "timestamp_bits = 12\n[events.e]", "must be one of 8, 16, 24, 32"),
    (HEAD + "[events]", "from 1 to 256 events"),
    (HEAD + "[events]\ne = 3", "event `e` must be a table"),
    (EVENT + "f = 65", "the width of field `e.f` must be an integer from 1 to 64"),
    (EVENT + "f = { bits = 2, sign = true }", "unknown key `sign`"),
    (EVENT + "f = { bits = 2, signed = 1 }", "must be true or false"),
    (EVENT + "f = { bits = 2, labels = { big = 4 } }", "label `big` of field `e.f`"),
    (EVENT + "f = 1\ng = 64", "put a narrower one last"),
    (EVENT + "".join(f"f{index} = 64\n" for index in range(65)), "the most is 4096"),
    (EVENT + "f_g = 1\n[events.e_f]\ng = 1", "`e_f_g` is taken"),
    (HEAD + "[events.out]\ndata = 8", "`out_data` is taken"),
]


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))


class Parameters(Case):
    def elaborate(self, module, parameter, value):
        source = next(path for path in (RTL, self.folder) if (path / f"{module}.v").exists())
        options = ["-g2005", "-tnull", *search_path(self.folder)]
        override = f"-P{module}.{parameter}={value}"
        return attempt("iverilog", *options, override, source / f"{module}.v")

    def test_elaboration_fails_just_beyond_each_limit(self):
        need("iverilog")
        generate(EXAMPLE / "bus.toml", self.folder)
        for module, parameter, good, bad, message in PARAMETERS:
            with self.subTest(parameter=parameter, value=bad):
                accepted = self.elaborate(module, parameter, good)
                self.assertEqual((accepted.returncode, accepted.stderr), (0, ""))
                refused = self.elaborate(module, parameter, bad)
                self.assertNotEqual(refused.returncode, 0)
                self.assertIn(message, refused.stderr)


class Descriptions(Case):
    def generate(self, text):
        (self.folder / "x.toml").write_text(text)
        return attempt(sys.executable, RTL / "generate", "x.toml", "out", cwd=self.folder)

    def uuid(self, text):
        self.assertEqual(self.generate(text).stderr, "")
        return re.search('uuid = "(.*)"', (self.folder / "out/metadata").read_text())[1]

    def test_a_mistake_is_named_and_nothing_is_written(self):
        for text, message in DESCRIPTIONS:
            with self.subTest(message):
                result = self.generate(text + "\n")
                self.assertEqual(result.returncode, 1)
                self.assertRegex(result.stderr, f"^error: x.toml: .*{re.escape(message)}.*\n$")
                self.assertFalse((self.folder / "out").exists())

    def test_the_uuid_changes_with_the_meaning_of_the_bytes_and_nothing_else(self):
        text = EVENT + "f = 3\ng = 4\n"
        self.assertEqual(self.uuid(text), self.uuid("# A remark\n" + text))
        others = [text.replace("3", "2"), text.replace("1000", "1001"), EVENT + "g = 3\nf = 4"]
        self.assertEqual(len({self.uuid(each) for each in [text, *others]}), 4)

    def test_the_manual_shows_the_examples_description(self):
        self.assertIn((EXAMPLE / "bus.toml").read_text(), (ROOT / "docs/fpga.md").read_text())
