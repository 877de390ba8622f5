"""DuckDB reads every value back from Parquet."""

import json
import unittest
from collections import Counter

import duckdb
from traces import (
    BOARD,
    ODD_TYPES,
    PERF,
    RECORDINGS,
    ROS,
    RULES,
    ZEPHYR,
    ctf,
    events,
    export,
    fields,
    leaves,
    plain,
)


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
                for table in export(trace, "parquet").glob("*.parquet"):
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


class DerivedTables(unittest.TestCase):
    def open(self, trace, *options):
        database = duckdb.connect()
        for table in (export(trace, "parquet", *options) / "derived").iterdir():
            database.read_parquet(str(table)).create_view(table.stem)
        return lambda query: database.sql(query).fetchall()

    def test_one_query_gives_the_longest_wait_and_its_finding(self):
        for options in [], ["--filter", "name == cmd"], ["--begin", "1.4", "--end", "1.5"]:
            ask = self.open(RECORDINGS / "inversion", *RULES, *options)
            query = "SELECT thread, object, holder, begin_ns, duration_ns FROM waits"
            [(*who, duration)] = ask(f"{query} ORDER BY duration_ns DESC LIMIT 1")
            self.assertEqual(who, ["comms", "spi", "logger", 1_440_804_200])
            self.assertEqual(round(duration / 1e6, 2), 31.65)
            self.assertEqual(
                ask("SELECT kind, thread, culprit, duration_ns FROM findings"),
                [("priority-inversion", "comms", "crunch", duration)],
            )

    def test_waits_and_spans_are_those_between_their_events(self):
        waits, jobs, since, running, names = [], [], {}, None, {}
        for event in events(RECORDINGS / "good"):
            name, time, payload = event["name"], event["time_ns"], event.get("payload", {})
            if name == "task_create":
                names[payload["task"]] = payload["task_name"]
            elif name == "task_in":
                running = names[payload["task"]]
            elif name in ("lock_block", "job_begin"):
                since.setdefault((running, name[:3]), time)
            elif name in ("lock_take", "job_end") and (running, name[:3]) in since:
                begin = since.pop((running, name[:3]))
                (waits if name == "lock_take" else jobs).append((running, begin, time - begin))
        ask = self.open(RECORDINGS / "good", *RULES)
        query = "SELECT thread, begin_ns, duration_ns FROM {} AND status = 'whole' ORDER BY end_ns"
        self.assertEqual(ask(query.format("waits WHERE kind != 'queue'")), waits)
        self.assertEqual(ask(query.format("spans WHERE name = 'job'")), jobs)
        self.assertGreater(len(waits), 50)

    def test_states_add_up_to_the_statistics(self):
        for trace, rules in (RECORDINGS / "good", RULES), (ZEPHYR, ()), (PERF, ()):
            threads = json.loads(ctf("stats", trace, *rules, "--json"))["threads"]
            running = self.open(trace, *rules)(
                "SELECT sum(end_ns - begin_ns) FROM thread_states WHERE state = 'running' "
                "AND status != 'uncertain' GROUP BY thread, thread_id"
            )
            expected = {its["running_ns"] for its in threads if not its["is_idle"]} - {0}
            self.assertGreater(len(expected), 1)
            self.assertLessEqual(expected, {total for (total,) in running})

    def test_a_wait_that_never_ends_has_no_duration(self):
        ask = self.open(RECORDINGS / "deadlock", *RULES)
        query = "SELECT thread, object, duration_ns FROM waits WHERE end_ns - begin_ns > 1e9"
        self.assertEqual(sorted(ask(query)), [("settings", "fs", None), ("storage", "cfg", None)])
