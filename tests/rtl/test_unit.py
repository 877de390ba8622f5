"""The simulated unit, through hw-bridge, to both readers."""

import tempfile
import unittest
from itertools import accumulate, pairwise
from pathlib import Path

from capture import BIN, HEADER, Event, capture, packets, read_with_babeltrace, read_with_ctf
from script import Script
from tools import EXAMPLE, compile_bench, generate, need, run

UART, FT245 = 1, 2


def setUpModule():
    need("iverilog", "babeltrace2")


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.trace = self.folder / "trace"

    def play(self, script, **parameters):
        script.probes.write(self.folder)
        (self.folder / "script").write_text("".join(script.lines))
        parameters["STIMULUS_BITS"] = script.probes.bits
        self.report = capture(compile_bench("unit_bench", self.folder, parameters), self.folder)
        self.departures = [int(line) for line in (self.folder / "departures").read_text().split()]
        self.packets = packets(self.trace)
        largest = max(packet.size for packet in self.packets)
        self.assertLessEqual(largest, parameters.get("PACKET_BYTES", 512))

    def assert_same(self, found, expected):
        """`assertEqual` would take minutes over the difference of two long lists."""
        for pair in zip(found, expected, strict=False):
            self.assertEqual(*pair)
        self.assertEqual(len(found), len(expected))

    def assert_read_as(self, trace, expected, lost=0, gaps=0):
        self.assertTrue(expected)
        for events, reported in (read_with_ctf(trace, gaps), read_with_babeltrace(trace)):
            self.assert_same(events, expected)
            self.assertEqual(reported, lost)

    def assert_clean_link(self, events, lost):
        counts = [self.report[key] for key in ("events", "lost_events", "lost_packets", "restarts")]
        self.assertEqual(counts, [events, lost, 0, 0])
        self.assertEqual(self.report["accepted_bytes"], self.report["received_bytes"])

    def assert_complete(self, injected):
        self.assert_read_as(self.trace, injected)
        self.assert_clean_link(len(injected), 0)
        run(BIN / "ctf", "check", self.trace)

    def assert_accounted_for(self, injected):
        """The events that are missing are exactly those in the gaps that the packets declare."""
        kept = injected
        for before, packet in pairwise(self.packets):
            if count := packet.discarded - before.discarded:
                rest = [event for event in kept if not before.end < event.cycle <= packet.end]
                self.assertEqual(len(kept) - len(rest), count)
                kept = rest
        lost = len(injected) - len(kept)
        self.assertGreater(lost, 0)
        self.assert_read_as(self.trace, kept, lost)
        self.assert_clean_link(len(kept), lost)
        return kept

    def latencies(self):
        """From each packet's first event until its last byte has left."""
        ends = accumulate(packet.size for packet in self.packets)
        pairs = zip(ends, self.packets, strict=True)
        return [self.departures[end - 1] - packet.begin for end, packet in pairs][1:]


class Events(Case):
    def test_probes_of_all_widths_in_the_same_and_in_consecutive_cycles(self):
        script = Script("mixed")
        script.fire_all(20)
        for script.stall_percent in (0, 30):
            script.fire_some(150, 0.3)
            script.fire_some(3000, 0.005)
            script.wait(2000)
        self.play(script)
        self.assert_complete(script.runs[0])

    def test_twenty_probes_and_packets_of_an_odd_size(self):
        script = Script("many")
        script.fire_all(3)
        script.fire_some(30, 0.4)
        self.play(script, PACKET_BYTES=201, QUEUE_DEPTH=64)
        self.assert_complete(script.runs[0])
        self.assertIn(201, [packet.size for packet in self.packets])

    def test_the_smallest_unit(self):
        script = Script("lone")
        for _ in range(15):
            script.fire_all(2)
            script.wait(200)
        self.play(script, PACKET_BYTES=66, QUEUE_DEPTH=2, IDLE_CYCLES=1, LATENCY_CYCLES=1)
        self.assert_complete(script.runs[0])

    def test_the_queue_takes_a_burst_as_long_as_its_depth(self):
        script = Script("mixed")
        script.fire_all(16)
        self.play(script, QUEUE_DEPTH=16)
        self.assert_complete(script.runs[0])


class Time(Case):
    def test_narrow_timestamps_hide_no_wraps_while_a_packet_is_open(self):
        script = Script("lone")
        for silence in (0, 254, 255, 256, 511, 512, 700, 1, 1023):
            script.wait(silence)
            script.fire_all()
        self.play(script, IDLE_CYCLES=1500, LATENCY_CYCLES=100_000)
        self.assert_complete(script.runs[0])

    def test_silences_of_hours_also_behind_a_stalled_link(self):
        script = Script("many")
        for script.stall_percent, cycle in ((0, 2**32), (0, 2**33), (100, 2**40), (100, 2**56)):
            script.skip_to(cycle - 2)
            script.fire_some(4, 0.3)
        self.play(script, PACKET_BYTES=128)
        self.assert_complete(script.runs[0])

    def test_a_lone_event_leaves_after_the_idle_time(self):
        script = Script("mixed")
        script.wait(300)
        script.fire("word")
        self.play(script, IDLE_CYCLES=500, LATENCY_CYCLES=100_000)
        self.assert_complete(script.runs[0])
        (latency,) = self.latencies()
        self.assertIn(latency - self.packets[1].size, range(500, 500 + 80))

    def test_a_trickle_that_is_never_idle_leaves_after_the_latency(self):
        script = Script("mixed")
        for _ in range(80):
            script.wait(60)
            script.fire("tick")
        self.play(script, IDLE_CYCLES=100, LATENCY_CYCLES=1000)
        self.assert_complete(script.runs[0])
        # The last packet ends with the trickle.
        self.assertEqual(len(self.latencies()), 5)
        for latency, packet in zip(self.latencies()[:-1], self.packets[1:], strict=False):
            self.assertIn(latency - packet.size, range(1000, 1000 + 160))

    def test_a_busy_link_gets_fuller_packets_instead_of_more(self):
        script = Script("mixed")
        script.stall_percent = 100
        for _ in range(20):
            script.fire("flag")
            script.wait(100)
        self.play(script, IDLE_CYCLES=10, LATENCY_CYCLES=20)
        self.assert_complete(script.runs[0])
        self.assertEqual(len(self.packets), 2)


class BackPressure(Case):
    def test_captured_plus_dropped_is_injected(self):
        script = Script("mixed")
        for script.stall_percent in (0, 90, 50, 100, 0, 70):
            script.fire_some(700, 0.02)
            script.fire_some(500, 0.6)
        self.play(script, PACKET_BYTES=128, QUEUE_DEPTH=8)
        self.assert_accounted_for(script.runs[0])
        self.assertGreater(len({packet.discarded for packet in self.packets}), 5)

    def test_every_probe_in_every_cycle_into_the_shortest_queue(self):
        script = Script("many")
        script.fire_all(1500)
        self.play(script, PACKET_BYTES=256, QUEUE_DEPTH=2, IDLE_CYCLES=1500)
        kept = self.assert_accounted_for(script.runs[0])
        self.assertGreater(kept[-1].cycle, 700, "a gap must not wait for the idle time")

    def test_a_count_that_carries_in_the_last_cycle_of_its_gap(self):
        def count_after(stalled_cycles):
            self.setUp()
            script = Script("lone")
            for script.stall_percent, cycles in ((100, stalled_cycles), (0, 600)):
                script.fire_all(cycles)
            self.play(script, PACKET_BYTES=66, QUEUE_DEPTH=2)
            self.assert_accounted_for(script.runs[0])
            return next(packet.discarded for packet in self.packets if packet.end > stalled_cycles)

        self.assertEqual(count_after(800 + 2**12 - count_after(800)), 2**12)

    def test_drops_before_the_first_byte_and_at_the_very_end(self):
        script = Script("lone")
        script.stall_percent = 100
        script.fire_all(1000)
        self.play(script, PACKET_BYTES=100, QUEUE_DEPTH=4)
        kept = self.assert_accounted_for(script.runs[0])
        first, last = self.packets[0], self.packets[-1]
        self.assertEqual((first.size, first.discarded), (HEADER.size, 0))
        self.assertEqual((last.size, last.discarded), (HEADER.size, 1000 - len(kept)))


class Links(Case):
    def test_uart_with_flow_control(self):
        script = Script("mixed")
        script.fire_some(30, 0.3)
        script.wait(1000)
        script.stall_percent = 100
        script.wait(3)
        held_from = script.cycle
        script.wait(1000)
        self.play(script, LINK=UART)
        self.assert_complete(script.runs[0])
        *others, longest = sorted(pairwise(self.departures), key=lambda pair: pair[1] - pair[0])
        self.assertTrue(longest[0] < held_from and longest[1] > script.cycle, longest)
        self.assertEqual(min(after - before for before, after in others), 30)

    def test_ft245_from_a_slower_clock(self):
        script = Script("mixed")
        script.stall_percent = 40
        script.fire_some(200, 0.3)
        self.play(script, LINK=FT245, HALF_PERIOD=20_011)
        self.assert_complete(script.runs[0])

    def test_ft245_from_a_faster_clock_that_starts_long_before_the_chips(self):
        script = Script("mixed")
        script.stall_percent = 20
        script.fire_some(6000, 0.01)
        parameters = {"HALF_PERIOD": 3_701, "CLOCK_START": 20_000_000}
        self.play(script, LINK=FT245, PACKET_BYTES=128, QUEUE_DEPTH=16, **parameters)
        kept = self.assert_accounted_for(script.runs[0])
        self.assertEqual(kept[0], script.runs[0][0])


class Reset(Case):
    def check_restart(self, cycles_until_cut, **parameters):
        script = Script("mixed")
        script.fire_all(2)
        script.wait(cycles_until_cut * 2)
        whole = list(script.runs[0])
        script.fire_all(6)
        script.wait(cycles_until_cut)
        script.reset()
        script.fire_all(3)
        self.play(script, IDLE_CYCLES=20, **parameters)
        self.assertEqual((self.report["restarts"], self.report["lost_packets"]), (1, 0))
        self.assertGreater(self.report["received_bytes"], self.report["accepted_bytes"])
        self.assert_read_as(self.trace, whole, gaps=1)
        self.assert_read_as(self.folder / "trace-2", script.runs[1])
        self.assertEqual(packets(self.folder / "trace-2")[0], self.packets[0])

    def test_in_the_middle_of_a_packet(self):
        self.check_restart(450)

    def test_in_the_middle_of_a_byte_on_the_uart(self):
        self.check_restart(3005, LINK=UART)

    def test_with_bytes_between_the_clocks_of_the_ft245(self):
        self.check_restart(500, LINK=FT245, HALF_PERIOD=3_701)


class Example(Case):
    def test_the_trace_is_what_happened_on_the_bus(self):
        generate(EXAMPLE / "bus.toml", self.folder)
        self.report = capture(compile_bench("example_bench", self.folder, {}), self.folder)
        events = []
        for kind, *numbers in map(str.split, (self.folder / "bus").read_text().splitlines()):
            if kind == "timer":
                events.append(Event(int(numbers[0]), "timer_expired", {}))
                continue
            begin, end, address, writes, written, fetched, failed = map(int, numbers)
            data = written if writes else fetched
            events.append(Event(begin, "transfer_begin", {"address": address, "direction": writes}))
            events.append(Event(end, "transfer_end", {"data": data, "status": failed}))
        order = ["transfer_begin", "transfer_end", "timer_expired"]
        events.sort(key=lambda event: (event.cycle, order.index(event.name)))
        self.assert_complete(events)
        text = run("babeltrace2", "--clock-seconds", self.trace)
        # The first transfer begins in cycle 1, at 48 MHz.
        self.assertTrue(text.startswith("[0.000000020]"), text[:80])
        for word in ('"read"', '"write"', '"ok"', '"error"', "timer_expired"):
            self.assertIn(word, text)
