"""The hooks that the example does not reach, each group alone, and other ways to build."""

from bench import BIN
from firmware import (
    EXAMPLE,
    FREERTOS,
    HERE,
    NANOS_PER_CYCLE,
    RECORDER,
    TOOL,
    FirmwareTest,
    bare,
    build,
    run,
)

GROUPS = {
    "TASKS": ("task_", "priority_", "idle_task_"),
    "SCHEDULER": ("scheduler_", "tick_"),
    "INTERRUPTS": ("isr_",),
    "NOTIFICATIONS": ("notify",),
    "QUEUES": ("queue_",),
    "LOCKS": ("mutex_", "semaphore_"),
    "STREAM_BUFFERS": ("buffer_",),
    "EVENT_GROUPS": ("event_group_",),
    "TIMERS": ("timer_",),
    "HEAP": ("malloc", "free"),
}


def text_of(event):
    values = [
        its["labels"][0] if isinstance(its, dict) else its for its in event["payload"].values()
    ]
    return " ".join(map(str, [event["name"], *values]))


class KernelCalls(FirmwareTest):
    def test_each_call_has_its_events(self):
        report = self.record(build(self.folder, "calls", APP=HERE / "calls"))
        parts, events = {}, self.events()
        for event in events:
            if "message" in event:
                parts[event["message"]] = (event["time_ns"], [])
            elif parts and not event["name"].endswith("_name"):
                parts[next(reversed(parts))][1].append(event)

        def seen(part, *groups):
            starts = tuple(start for group in groups for start in GROUPS[group])
            return "; ".join(
                text_of(its)
                for its in parts[part][1]
                if its["name"].startswith(starts) and its["name"] != "task_running"
            )

        # The timer task's queue is the first object.
        self.assertEqual(
            seen("queues", "QUEUES"),
            "queue_create 2 1; queue_wait 2; queue_empty 2; queue_send 2 1; queue_send 2 1; "
            "queue_peek 2; queue_wait_room 2; queue_full 2; queue_delete 2",
        )
        self.assertEqual(
            seen("locks", "LOCKS"),
            "mutex_create 3 1; mutex_give 3 1; mutex_take 3 0; mutex_give 3 1",
        )
        self.assertEqual(
            seen("groups", "EVENT_GROUPS"),
            "event_group_create 4; event_group_set 4 256; event_group_wait 4 768; "
            "event_group_result 4 1; event_group_clear 4 256",
        )
        self.assertEqual(
            seen("interrupt", "LOCKS", "STREAM_BUFFERS", "NOTIFICATIONS"),
            "semaphore_create 5 3; buffer_create 6 24; semaphore_wait 5; "
            "semaphore_give TIMER1_Handler 5 1; buffer_send TIMER1_Handler 6 7; "
            "buffer_full TIMER1_Handler 6; notify TIMER1_Handler 1 0; "
            "semaphore_take 5 0; buffer_receive 6 0; notify_take 0 1; notify_take 0 0",
        )
        self.assertRegex(
            seen("timers", "TIMERS"), r"^timer_command 7 change_period; timer_expire \d+ 7 once$"
        )
        self.assertRegex(
            seen("tasks", "TASKS"),
            r"^task_create (\d) 1; task_ready \1; task_priority \1 2; task_delay 1; "
            r"task_switch \1 2; .*task_suspend \1; task_resume \1; task_ready \1; task_delete \1$",
        )

        slept = parts["awake"][0] - parts["sleep"][0]
        self.assertAlmostEqual(slept, report["slept"] * NANOS_PER_CYCLE, delta=50_000)
        self.assertGreater(slept, 7 * 2**24 * NANOS_PER_CYCLE)

        figures = self.answer("stats")
        names = [bare(its["name"]) for its in figures["threads"]]
        self.assertEqual((names.count("odd"), names.count("even")), (150, 150))
        self.assertEqual(
            [bare(its["name"]) for its in figures["threads"] if its["is_idle"]], ["rest"]
        )
        run(
            BIN / "ctf",
            "stats",
            self.trace,
            "--assert",
            "losses == 0",
            "--assert",
            "min(latency(low)) > 2ms",
        )
        why = self.answer("why", "--worst", "wait(signal)")
        self.assertEqual(
            (why["parts"][0]["by"], why["parts"][0]["object"]), ("isr TIMER1_Handler", "signal")
        )

    def test_each_group_can_be_turned_off(self):
        for off in [*([group] for group in GROUPS), list(GROUPS)]:
            with self.subTest(off):
                self.record(
                    build(
                        self.folder,
                        "calls",
                        *(f"-DCTF_{group}=0" for group in off),
                        APP=HERE / "calls",
                    )
                )
                names = {event["name"] for event in self.events()}
                left = {
                    group
                    for group, starts in GROUPS.items()
                    if any(its.startswith(starts) for its in names)
                }
                self.assertEqual(
                    left - {"INTERRUPTS", "SCHEDULER"},
                    set(GROUPS) - {*off, "INTERRUPTS", "SCHEDULER"},
                )
                self.assertFalse(left & set(off))

    def test_a_program_that_sets_the_numbers_of_the_recorder_does_not_link(self):
        source = self.folder / "numbers.c"
        headers = ["FreeRTOS", "task", "queue", "timers", "event_groups", "stream_buffer"]
        setters = [
            "vTaskSetTaskNumber",
            "vQueueSetQueueNumber",
            "vTimerSetTimerNumber",
            "vEventGroupSetNumber",
            "vStreamBufferSetStreamBufferNumber",
        ]
        source.write_text(
            "".join(f'#include "{name}.h"\n' for name in headers)
            + "void number(void) {"
            + "".join(f"{name}(0, 1);" for name in setters)
            + "}\n"
        )
        with self.assertRaises(AssertionError) as refusal:
            build(self.folder, "calls", str(source), "-Wl,-u,number", APP=HERE / "calls")
        for name in setters:
            self.assertIn(f"reference to `ctf_recorder_forbids_{name}'", str(refusal.exception))

    def test_other_optimisations_record_the_same(self):
        found = []
        for flags in (
            ["-Os"],
            ["-O0"],
            ["-O3", "-flto", "-Wl,-u,vTaskSwitchContext,-u,pxCurrentTCB,-u,memcpy,-u,memset"],
        ):
            self.record(build(self.folder, "calls", *flags, APP=HERE / "calls"))
            found.append(
                [
                    text_of(its)
                    for its in self.events()
                    if its["name"].startswith(("log", "semaphore_g", "task_create"))
                ]
            )
        self.assertEqual(found[1:], found[:-1])

    def test_it_compiles_as_c99_and_cxx_for_each_kind_of_core(self):
        folders = [
            RECORDER,
            EXAMPLE / "board",
            HERE / "calls",
            FREERTOS / "include",
            FREERTOS / "portable/GCC/ARM_CM3",
        ]
        includes = [
            word for its in folders for word in ("-I" if its == RECORDER else "-isystem", its)
        ]
        strict = [
            "-pedantic",
            "-Wall",
            "-Wextra",
            "-Wshadow",
            "-Wconversion",
            "-Wundef",
            "-Werror",
            "-ffreestanding",
            "-mthumb",
            "-Os",
        ]
        for language in ["-std=c99"], ["-xc++", "-std=c++11", "-fno-exceptions"]:
            for core in "m0plus", "m3", "m4 -mfloat-abi=hard", "m7", "m23", "m33", "m55":
                source = [RECORDER / "ctf_recorder.c", "-c", "-o", self.folder / "o"]
                run(
                    f"{TOOL}gcc",
                    *language,
                    *f"-mcpu=cortex-{core}".split(),
                    *strict,
                    *includes,
                    *source,
                )
                needed = run(f"{TOOL}nm", "-uj", self.folder / "o").stdout.split()
                self.assertEqual(
                    [
                        its
                        for its in needed
                        if "Queue" not in its
                        and its not in ("pxCurrentTCB", "memcpy")
                        and "Task" not in its
                    ],
                    [],
                    core,
                )
