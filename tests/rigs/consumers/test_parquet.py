"""DuckDB reads every value back from Parquet."""

import unittest
from collections import Counter

import duckdb
from traces import BOARD, ODD_TYPES, PERF, ROS, ZEPHYR, events, export, fields, leaves, plain


def row_of(values):
    # An enumeration with no label has a null beside it.
    return tuple(plain(value) for value in values if value != "" and value != b"")


class Parquet(unittest.TestCase):
    def test_every_value_is_in_its_table(self):
        for trace in [BOARD, ZEPHYR, PERF, ROS, *ODD_TYPES]:
            with self.subTest(trace):
                expected, found = Counter(), Counter()
                for event in events(trace):
                    place = [event.get(key) for key in ("time_ns", "cycles", "stream", "trace")]
                    expected[
                        row_of(leaves([place, event.get("packet_context")]) + fields(event))
                    ] += 1
                for table in export(trace, "parquet").iterdir():
                    found.update(
                        row_of(leaves(list(row)))
                        for row in duckdb.read_parquet(str(table)).fetchall()
                    )
                self.assertGreater(found.total(), 0)
                self.assertEqual(found, expected)

    def test_columns_have_plain_names_and_their_own_types(self):
        table = duckdb.read_parquet(str(export(BOARD, "parquet") / "adc_sample.parquet"))
        self.assertEqual(
            dict(zip(table.columns, map(str, table.types), strict=True)),
            {
                "time_ns": "BIGINT",
                "cycles": "UBIGINT",
                "stream": "VARCHAR",
                "cpu_id": "UTINYINT",
                "channel": "UTINYINT",
                "millivolts": "SMALLINT",
            },
        )
        times = [event["time_ns"] for event in events(BOARD, "--filter", "name == adc_sample")]
        self.assertEqual([time for (time,) in table.select("time_ns").fetchall()], times)
