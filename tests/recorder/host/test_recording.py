"""What the recorder is asked to record is what comes out, in each mode."""

import re

from programs import BIN, C99, CXX, RecorderTest, build, need, run

SMALLEST = "-DCTF_BUFFER_BYTES=1024"
RING, KEPT_RING = "-DCTF_MODE=CTF_RING", "-DCTF_MODE=CTF_KEPT_RING"
STREAMS = [
    (),
    (SMALLEST, "-DCTF_CRC=1", "-DCTF_CORES=2"),
    ("-DCTF_MODE=CTF_RTT", "-DCTF_BUFFER_BYTES=3004", "-DCTF_CLOCK_BITS=24"),
    ("-DCTF_CLOCK_BITS=16", SMALLEST),
    ("-DCTF_CLOCK_BITS=64", "-DCTF_PACKET_BYTES=4096", "-DCTF_BUFFER_BYTES=16384"),
]


def summary(event):
    fields = event.get("payload", {})
    number = fields.get("value", fields.get("irq", {}).get("value", len(fields.get("text", ""))))
    return event["cycles"], event["name"], number


class RandomRuns(RecorderTest):
    def asked(self, program, *words):
        """The events that were not dropped, and the number of the others."""
        rows = [line.split("\t") for line in self.record(program, *words).splitlines()]
        kept = [(int(time), name, int(number)) for time, name, number, lost in rows if lost == "0"]
        return kept, len(rows) - len(kept)

    def test_a_stream_has_every_event_or_counts_it_and_ends_in_the_fault(self):
        for options in STREAMS:
            program, losses = build("random_run.c", *options), 0
            for seed, steps in enumerate([1, 700, 2999, 8000, 8987]):
                with self.subTest(options=options, seed=seed):
                    kept, dropped = self.asked(program, seed, steps, "stream")
                    trace, report = self.capture(program)
                    self.assertEqual(list(map(summary, self.events(trace))), kept)
                    self.assertEqual(kept[-1][1], "fault")
                    self.assertEqual((report["lost_events"], report["lost_packets"]), (dropped, 0))
                    self.assertEqual(report["accepted_bytes"], self.raw.stat().st_size)
                    self.ctf("check", self.raw, "--elf", program)
                    losses += dropped
            self.assertGreater(losses, 1000)

    def test_babeltrace_reads_the_same_times(self):
        need("babeltrace2")
        for options in STREAMS[:2]:
            program = build("random_run.c", *options)
            kept, _ = self.asked(program, 1, 8000, "stream")
            read = run("babeltrace2", "--clock-cycles", self.capture(program)[0])
            self.assertEqual(read.returncode, 0, read.stderr)
            lines = re.findall(r"^\[(\d+)\] \S+ (\w+):", read.stdout, re.MULTILINE)
            self.assertEqual([(int(time), name) for time, name in lines], [its[:2] for its in kept])

    def assert_is_the_end(self, found, kept, buffer_bytes):
        self.assertEqual(found, kept[-len(found) :])
        self.assertGreaterEqual(len(found), min(len(kept), buffer_bytes // 60))

    def test_a_dump_has_the_newest_events_whenever_it_is_taken(self):
        for options, size in (
            ((RING,), 8192),
            ((KEPT_RING, "-DCTF_CRC=1"), 8192),
            (STREAMS[1], 1024),
        ):
            program = build("random_run.c", *options)
            for seed, steps in enumerate([0, 3, 400, *range(1500, 2300, 67)]):
                with self.subTest(options=options, seed=seed):
                    kept, _ = self.asked(program, seed, steps, "dump")
                    found = self.events(self.raw, "--elf", program)
                    self.assert_is_the_end(list(map(summary, found)), kept, size)
                    captured = self.events(self.capture(program)[0])
                    self.assertEqual(list(map(summary, captured)), list(map(summary, found)))

    def test_a_ring_is_drained_after_a_fault_or_a_reset(self):
        for options, ending in ((RING,), "stream"), ((KEPT_RING, "-DCTF_CRC=1"), "reset"):
            program = build("random_run.c", *options)
            for seed, steps in enumerate([0, 400, *range(1500, 2300, 101)]):
                with self.subTest(options=options, seed=seed):
                    kept, _ = self.asked(program, seed, steps, ending)
                    trace, report = self.capture(program)
                    self.assert_is_the_end(list(map(summary, self.events(trace))), kept, 8192)
                    self.assertEqual(report["accepted_bytes"], self.raw.stat().st_size)

    def test_crcs_notice_a_flipped_bit_anywhere_in_a_packet(self):
        program = build("random_run.c", *STREAMS[1])
        kept, _ = self.asked(program, 1, 100, "stream")
        whole = self.raw.read_bytes()
        second = int.from_bytes(whole[22:24], "little") // 8
        for place in range(second + 20, second + 100, 3):
            self.raw.write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
            trace, report = self.capture(program)
            self.assertEqual(report["lost_packets"], 1, place)
            self.assertLessEqual(set(map(summary, self.events(trace))), set(kept))

    def test_a_dump_that_is_cut_short_says_so(self):
        program = build("random_run.c", RING)
        self.asked(program, 1, 2000, "dump")
        self.raw.write_bytes(self.raw.read_bytes()[:6000])
        read = run(BIN / "ctf", "print", self.raw, "--elf", program)
        self.assertEqual(read.returncode, 1)
        self.assertIn("dump all of `ctf_recorder`", read.stderr)
        self.assertGreater(read.stdout.count("\n"), 100)


class Calls(RecorderTest):
    def recorded(self, case, *options):
        self.program = build("calls.c", *options)
        self.record(self.program, case)
        return self.events(self.raw, "--elf", self.program)[1:]

    def test_log_lines_are_those_of_printf(self):
        for compiler, level in (C99, "-O0"), (C99, "-O2"), (CXX, "-O0"), (CXX, "-O2"):
            with self.subTest(compiler=compiler, level=level):
                program = build("calls.c", level, compiler=compiler)
                expected = self.record(program, "logs").split("\0")[:-1]
                trace, _ = self.capture(program)
                self.assertEqual([event["message"] for event in self.events(trace)[1:]], expected)
                self.assertNotIn(b"no arguments", self.raw.read_bytes())

    def test_text_is_babeltraces_unless_lines_are_to_be_filled_in(self):
        self.recorded("logs")
        trace, _ = self.capture(self.program)
        for option in ["--messages"], ["--elf", self.program]:
            text = self.ctf("print", trace, *option)
            self.assertIn(") log: -7 4000000000 beef 010 z\n", text)
            self.assertNotIn("\x1b", text)
        need("babeltrace2")
        lines = self.ctf("print", trace).splitlines()[2:]
        self.assertEqual(lines, run("babeltrace2", trace).stdout.splitlines()[2:])

    def test_long_texts_are_cut_and_leave_room_for_the_rest(self):
        log, long, null = self.recorded("long_texts")
        self.assertEqual(log["message"], f"{'x' * 79} {'x' * 7} 5")
        self.assertEqual([long["payload"]["text"], null["payload"]["text"]], ["x" * 95, ""])

    def test_a_value_keeps_its_type(self):
        found = [(event["name"], event["payload"]["value"]) for event in self.recorded("values")]
        self.assertEqual(
            found, [("level", -1), ("level", 2**32 - 1), ("level", 0.25), ("_fault", 1)]
        )

    def test_a_packet_is_flushed_when_it_has_waited(self):
        self.assertEqual([event["name"] for event in self.recorded("idle_flush")], ["work_begin"])

    def test_a_loss_is_reported_although_no_event_follows(self):
        count = len(self.recorded("loss_at_the_end"))
        self.assertLess(count, 5000)
        self.assertEqual(self.capture(self.program)[1]["lost_events"], 5000 - count)

    def test_a_pause_is_a_loss(self):
        self.assertEqual(
            [event["payload"]["value"] for event in self.recorded("stop_and_start")], [1, 3]
        )
        self.assertEqual(self.capture(self.program)[1]["lost_events"], 1)

    def test_only_a_handler_that_entered_exits(self):
        found = [summary(event)[1:] for event in self.recorded("nesting")]
        self.assertEqual(
            found, [("isr_enter", 30), ("isr_enter", 20), ("isr_exit", 0), ("isr_exit", 0)]
        )

    def test_cores_that_record_at_once_lose_only_what_is_counted(self):
        events = self.recorded("cores", "-DCTF_CORES=4")
        self.assertEqual(len(events) + self.capture(self.program)[1]["lost_events"], 4 * 20000)
        times = [event["cycles"] for event in events]
        self.assertEqual(times, sorted(set(times)))
        for core in range(4):
            own = [
                its["payload"]["value"] for its in events if its["stream_context"]["cpu_id"] == core
            ]
            self.assertEqual(own, sorted(set(own)))
