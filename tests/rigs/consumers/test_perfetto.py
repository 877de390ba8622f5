"""Perfetto's published schema reads the trace, which is held to the events."""

import shutil
import tempfile
import unittest
from collections import Counter, defaultdict
from pathlib import Path

from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TrackEvent
from traces import (
    BOARD,
    HOME,
    LATE,
    ODD_TYPES,
    PERF,
    RECORDINGS,
    ROS,
    RULES,
    ZEPHYR,
    events,
    export,
    fields,
    plain,
)


def intern(entries, known):
    for entry in entries:
        assert entry.iid and entry.iid not in known
        known[entry.iid] = entry.name


class Read:
    def __init__(self, path):
        trace = Trace.FromString(path.read_bytes())
        trace.DiscardUnknownFields()
        assert trace.ByteSize() == path.stat().st_size, "it has fields that the schema lacks"
        self.tracks, self.instants = {}, []
        self.slices, self.counters = defaultdict(list), defaultdict(list)
        self.flows, self.failed_sends = defaultdict(list), []
        self.names, self.arguments, self.keys = {}, {}, {}
        for index, packet in enumerate(trace.packet):
            assert packet.trusted_packet_sequence_id == 1
            assert (index == 0) == bool(
                packet.sequence_flags & packet.SEQ_INCREMENTAL_STATE_CLEARED
            )
            if packet.HasField("track_descriptor"):
                track = packet.track_descriptor
                assert track.uuid not in self.tracks
                assert not track.parent_uuid or track.parent_uuid in self.tracks
                self.tracks[track.uuid] = track
            elif packet.HasField("interned_data"):
                intern(packet.interned_data.event_names, self.names)
                intern(packet.interned_data.debug_annotation_names, self.arguments)
            else:
                assert packet.sequence_flags == packet.SEQ_NEEDS_INCREMENTAL_STATE
                self.add(packet.timestamp, packet.track_event)

    def add(self, time, event):
        if event.name_iid:
            event.name = self.names[event.name_iid]
        keys = [its.name or self.arguments[its.name_iid] for its in event.debug_annotations]
        self.keys[event.name] = keys
        track, slices = self.tracks[event.track_uuid], self.slices[event.track_uuid]
        assert (event.type == TrackEvent.TYPE_COUNTER) == track.HasField("counter")
        for flow in [*event.flow_ids, *event.terminating_flow_ids]:
            self.flows[flow].append((track.thread.thread_name or track.name, event.name, time))
        if event.type == TrackEvent.TYPE_SLICE_BEGIN:
            assert not slices or slices[-1][2] <= time, "slices overlap"
            slices.append([event.name, time, None])
        elif event.type == TrackEvent.TYPE_SLICE_END:
            assert slices[-1][2] is None and slices[-1][1] <= time
            slices[-1][2] = time
        elif event.type == TrackEvent.TYPE_COUNTER:
            self.counters[track.name].append((time, event.double_counter_value))
        elif event.name == "send failed":
            self.failed_sends.append(time)
        elif not event.name.startswith("Lost: ") and not event.flow_ids:
            values = [getattr(its, its.WhichOneof("value")) for its in event.debug_annotations]
            self.instants.append((time, event.name, [plain(value) for value in values]))

    def all_slices(self):
        return [(self.tracks[uuid], *its) for uuid, slices in self.slices.items() for its in slices]


class Perfetto(unittest.TestCase):
    def test_every_event_is_an_instant_with_its_fields(self):
        for trace in [BOARD, ZEPHYR, LATE, PERF, ROS, *ODD_TYPES]:
            with self.subTest(trace):
                read = Read(export(trace, "perfetto"))
                printed = events(trace)
                origin = min(0, printed[0]["time_ns"])
                expected = [
                    (its["time_ns"] - origin, its["name"], list(map(plain, fields(its))))
                    for its in printed
                ]
                self.assertEqual(read.instants, expected)
                self.assertTrue(all(end is not None for *_, end in read.all_slices()))

    def test_a_second_run_follows_the_first_with_its_own_steps(self):
        twice = Path(tempfile.mkdtemp(dir=HOME))
        shutil.copy(BOARD / "metadata", twice)
        (twice / "stream").write_bytes((BOARD / "stream_0_0").read_bytes() * 2)
        printed = [its["time_ns"] for its in events(twice)]
        run = printed[: len(printed) // 2]
        read = Read(export(twice, "perfetto"))
        expected = run + [time + run[-1] - run[0] for time in run]
        self.assertEqual([time for time, *_ in read.instants], expected)
        self.assertLessEqual(max(end for *_, end in read.all_slices()), expected[-1])

    def test_arguments_have_the_names_of_their_fields(self):
        keys = Read(export(BOARD, "perfetto")).keys
        self.assertEqual(keys["adc_sample"], ["channel", "millivolts"])
        self.assertEqual(keys["isr_enter"], ["irq", "irq_label"])

    def test_threads_run_and_interrupts_last_as_their_events_say(self):
        expected, since = Counter(), {}
        for event in events(BOARD):
            time, stream, name = event["time_ns"], event["stream"], event["name"]
            if name in ("thread_switched_in", "isr_enter"):
                since[stream, name[:3]] = time
            elif name == "thread_switched_out":
                expected[event["payload"]["name"], since.pop((stream, "thr")), time] += 1
            elif name == "isr_exit":
                expected["isr", since.pop((stream, "isr")), time] += 1
        read, found = Read(export(BOARD, "perfetto")), Counter()
        for track, name, begin, end in read.all_slices():
            if track.HasField("thread") and name == "running":
                found[track.thread.thread_name.split()[0], begin, end] += 1
            elif track.parent_uuid and read.tracks[track.parent_uuid].name == "Interrupts":
                found["isr", begin, end] += 1
        self.assertGreater(expected.total(), 50)
        self.assertFalse(expected - found)
        self.assertEqual((found - expected).total(), len(since))

    def test_numbers_are_counters_unless_rules_choose_them(self):
        samples = [
            (its["time_ns"], its["payload"]["millivolts"])
            for its in events(BOARD, "--filter", "name == adc_sample")
        ]
        self.assertEqual(Read(export(BOARD, "perfetto")).counters["adc_sample.millivolts"], samples)
        (HOME / "rules.toml").write_text('[[plot]]\nname = "ADC"\nfield = "millivolts"')
        self.assertEqual(
            Read(export(BOARD, "perfetto", "--rules", HOME / "rules.toml")).counters,
            {"ADC": samples},
        )

    def test_a_waking_flows_from_its_waker_to_the_next_turn(self):
        trace, names, woken, expected = RECORDINGS / "inversion", {}, {}, set()
        for event in events(trace):
            task, time = event.get("payload", {}).get("task"), event["time_ns"]
            if event["name"] == "task_create":
                names[task] = event["payload"]["task_name"]
            elif event["name"] == "task_ready":
                woken.setdefault(task, time)
            elif event["name"] == "task_in" and task in woken:
                expected.add((names[task], woken.pop(task), time))
        read = Read(export(trace, "perfetto", *RULES))
        flows = [ends for ends in read.flows.values() if len(ends) == 2]
        self.assertGreater(len(flows), 3000)
        for (_, what, begin), (thread, state, end) in flows:
            self.assertEqual((what, state), (f"wakes {thread}", "running"))
            self.assertIn((thread.split()[0], begin, end), expected)
        pairs = {(waker.split()[0], thread.split()[0]) for (waker, *_), (thread, *_) in flows}
        self.assertLessEqual({("adc", "sensor"), ("logger", "comms")}, pairs)

    def test_locks_and_queues_have_tracks(self):
        read = Read(export(RECORDINGS / "queue", "perfetto", *RULES))
        longest = {
            title: max(
                (end - begin, name.split()[0])
                for track, name, begin, end in read.all_slices()
                if track.name == title
            )
            for title in ("fs: held by", "fs: awaited by")
        }
        self.assertEqual(longest["fs: held by"][1], "storage")
        self.assertEqual(longest["fs: awaited by"][1], "sensor")
        self.assertEqual(round(longest["fs: awaited by"][0] / 1e6, 2), 22.72)
        self.assertEqual((len(read.failed_sends), read.failed_sends[0]), (9, 3_652_329_240))
        sends = events(RECORDINGS / "queue", "--filter", "name == queue_send")
        deepest = max(depth for _, depth in read.counters["adc_q: depth"])
        self.assertEqual(deepest, max(event["payload"]["depth"] for event in sends))
