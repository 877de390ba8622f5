"""The trace of a real FreeRTOS, against what the kernel and the application measured."""

from collections import Counter

from bench import BIN, PATIENCE, read, running, wait_until
from firmware import (
    COUNTED,
    EXAMPLE,
    HERE,
    IS_FREERTOS_10,
    NANOS_PER_CYCLE,
    FirmwareTest,
    bare,
    booted,
    build,
    run,
)

TASKS = {
    "control",
    "sensor",
    "radio",
    "watchdog",
    "storage",
    "settings",
    "compressor",
    "writer",
    "Tmr Svc",
}
REPEATED = {"task_name", "idle_task_name", "queue_name", "mutex_name", "task_running"}


class Figures(FirmwareTest):
    def assert_shares_agree(self, report, idle, nanos_per_cycle, points):
        threads = {bare(its["name"]): its["running_ns"] for its in self.answer("stats")["threads"]}
        self.assertEqual(set(threads), TASKS | idle)
        total = sum(report[name] for name in threads) * nanos_per_cycle
        worst = max(
            abs(time - report[name] * nanos_per_cycle) / total for name, time in threads.items()
        )
        print(f"the shares differ by {100 * worst:.4f} points at most ... ", end="", flush=True)
        self.assertLess(100 * worst, points)

    def test_over_the_uart_shares_and_counts_are_the_firmwares_own(self):
        # Emulated time runs on while the host is slow to read.
        program = build(self.folder, "healthy", "-DCTF_BUFFER_BYTES=524288")
        board = self.enterContext(booted(self.folder, program, *COUNTED, "-S", has_port=True))
        with open(self.folder / "said", "wb") as said:
            link = ["--serial", board.port(), "--elf", program, "-o", self.trace, "--strict"]
            bridge = self.enterContext(running([BIN / "hw-bridge", "capture", *link], stderr=said))
        said = lambda: read(self.folder / "said")  # noqa: E731
        wait_until(lambda: b"Capturing" in said(), said)
        board.ask("cont")
        report = board.report()
        wait_until(lambda: read(self.trace / "stream_0") == read(board.sent), said)
        bridge.terminate()
        self.assertEqual(bridge.wait(PATIENCE), 0, said())

        self.assert_shares_agree(report, {"IDLE"}, NANOS_PER_CYCLE, 0.5)
        figures, events = self.answer("stats"), self.events()
        counts = Counter(event["name"] for event in events)
        interrupts = Counter(
            its["payload"]["irq"]["labels"][0] for its in events if its["name"] == "isr_enter"
        )
        queues = {its["name"]: its for its in figures["queues"]}
        found = {
            "conversions": interrupts["TIMER1_Handler"],
            "ticks": report["ticks"] if IS_FREERTOS_10 else interrupts["SysTick"],
            "sent_samples": queues["samples"]["sends"],
            "received_samples": queues["samples"]["receives"],
            "control_steps": next(its for its in figures["spans"] if its["name"] == "control_step")[
                "count"
            ],
            "spi_uses": next(its for its in figures["locks"] if its["name"] == "spi")["holds"][
                "count"
            ],
            "frames": run(BIN / "ctf", "print", self.trace, "--elf", program).stdout.count(
                "<new_frame+"
            ),
            "batches": counts["buffer_send"],
            "autosaves": counts["timer_expire"],
            "dropped": 0,
        }
        self.assertEqual(found, {name: report[name] for name in found})
        self.assertEqual(len(run("babeltrace2", self.trace).stdout.splitlines()), len(events))

    def test_under_back_pressure_captured_and_dropped_are_all_that_was_emitted(self):
        # Each event that is asked for, and no name that is sent again, passes one of two places.
        counter = self.folder / "ctf_recorder"
        run("cp", "-R", EXAMPLE.parent / "recorder", counter)
        for name, old, new in [
            ("recording.h", "    *low_time = ", "    emitted++;\n    *low_time = "),
            ("buffer.h", "    while (!fits(", "    emitted++;\n    while (!fits("),
            ("buffer.h", "enum phase", "uint32_t emitted;\nenum phase"),
            (
                "runs.h",
                "uint32_t ctf_dropped(void) {",
                'uint32_t ctf_dropped(void) { board_report("emitted", emitted);',
            ),
        ]:
            text = (counter / "ctf" / name).read_text()
            self.assertEqual(text.count(old), 1, old)
            (counter / "ctf" / name).write_text(text.replace(old, new))
        sources = f"board/board.c board/string.c {counter}/ctf_recorder.c"
        program = build(
            self.folder, "healthy", "-DBAUD=460800", "-DCTF_BUFFER_BYTES=8192", COMMON=sources
        )
        report = self.record(program)
        events, lost = self.events(), self.capture_report()["lost_events"]
        first_names = len(TASKS | {"IDLE"}) + len(["samples", "spi", "files", "config", "TmrQ"])
        captured = sum(event["name"] not in REPEATED for event in events) + first_names
        print(f"{captured} + {lost} of {report['emitted']} ... ", end="", flush=True)
        self.assertEqual((captured + lost, lost), (report["emitted"], report["dropped"]))
        self.assertGreater(lost, 5000)

        # The gaps end where events go on, and what lies between them gives no false alarm.
        self.assertEqual(self.answer("diagnose")["findings"], [])
        control = next(
            its for its in self.answer("stats")["threads"] if bare(its["name"]) == "control"
        )
        self.assertAlmostEqual(control["cpu_share"], report["control"] / 25e6 / 3, delta=0.005)
        run(BIN / "ctf", "stats", self.trace, "--assert", "losses == 0", status=1)

    def test_a_capture_that_joins_late_has_every_name(self):
        program = build(self.folder, "healthy")
        self.record(program)
        (self.folder / "late").write_bytes(read(self.folder / "sent.bin")[100_001:][:20_000])
        self.capture_file(self.folder / "late", program)
        figures = self.answer("stats")
        self.assertEqual({bare(its["name"]) for its in figures["threads"]}, TASKS | {"IDLE"})
        self.assertLessEqual({"spi", "files", "config"}, {its["name"] for its in figures["locks"]})

    def test_two_cores_share_one_trace(self):
        if IS_FREERTOS_10:
            self.skipTest("FreeRTOS 10 has one core")
        script = (EXAMPLE / "board/link.ld").read_text()
        link = self.folder / "link.ld"
        link.write_text(script.replace("= 0,", "= 0x10000000,").replace("0x20000000", "0x38000000"))
        board = "BOARD_HZ=20000000 TIMER_BASE=0x50000000 UART_BASE=0x50200000 TIMER1_IRQ=4"
        kernel = (
            "configNUMBER_OF_CORES=2 configRUN_MULTIPLE_PRIORITIES=1 configUSE_PASSIVE_IDLE_HOOK=0"
        )
        flags = [f"-D{word}" for word in f"{board} {kernel} CTF_BUFFER_BYTES=524288".split()]
        # With instructions counted, QEMU leaves one core without turns. So this runs in real time,
        # and the host may stop a core between the kernel's reading of the clock and ours.
        port = {"CPU": "cortex-m33+nofp", "LINK": link, "PORT": HERE / "smp"}
        report = self.record(
            build(self.folder, "healthy", *flags, **port), (), machine="mps2-an521"
        )
        self.assert_shares_agree(report, {"IDLE0", "IDLE1"}, 50, 3)
        switches = Counter(
            its["stream_context"]["cpu_id"] for its in self.events() if its["name"] == "task_switch"
        )
        self.assertGreater(min(switches[0], switches[1]), 100)
        run(BIN / "ctf", "stats", self.trace, "--assert", "losses == 0")

        self.record(build(self.folder, "deadlock", *flags, **port), (), machine="mps2-an521")
        finding = self.answer("diagnose")["findings"][0]
        self.assertEqual(
            (finding["kind"], set(map(bare, finding["threads"]))),
            ("deadlock", {"storage", "settings"}),
        )

    def test_bare_metal_has_its_interrupts_spans_values_and_lines(self):
        for cpu in "cortex-m3", "cortex-m0":
            program = build(self.folder, "bare_metal", CPU=cpu)
            report, events = self.record(program), self.events()
            spans = {its["name"]: its for its in self.answer("stats")["spans"]}
            self.assertEqual(
                (spans["isr"]["count"], spans["filter"]["count"]), (report["conversions"], 1000)
            )
            offsets = [its["payload"]["value"] for its in events if its["name"] == "offset"]
            self.assertEqual(offsets, [sample % 21 - 10 for sample in range(1000)])
            self.assertEqual(events[1]["message"], "sampling 1000 times, every 500 us")
            (finding,) = self.answer("diagnose", "--elf", program)["findings"]
            self.assertRegex(finding["text"], "faulted at main")
