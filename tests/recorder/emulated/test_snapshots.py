"""Reading a ring through QEMU's GDB server, from a dump, and after a reset."""

import os
from pathlib import Path

from bench import BIN, SHARED, read
from firmware import BUILT, COUNTED, TOOL, FirmwareTest, bare, booted, build, free_port, run

CRASH, RAM = BUILT / "crash.elf", 0x20000000


class Snapshots(FirmwareTest):
    def serve(self, program, *options):
        self.address = f"127.0.0.1:{free_port()}"
        self.board = self.enterContext(
            booted(self.folder, program, "-gdb", f"tcp:{self.address}", *options)
        )

    def snapshot(self, program, *options, status=0):
        target = ["--gdb", self.address, "--elf", program]
        return run(
            BIN / "hw-bridge",
            "snapshot",
            *target,
            "-o",
            self.trace,
            "--force",
            *options,
            status=status,
        )

    def state(self):
        self.board.ask("memsave", val=RAM, size=1 << 18, filename="ram.bin", **{"cpu-index": 0})
        registers = self.board.ask("human-monitor-command", **{"command-line": "info registers"})
        return self.board.ask("query-status")["status"], registers, read(self.folder / "ram.bin")

    def test_a_crash_ends_in_its_fault_with_every_name(self):
        self.serve(CRASH, *COUNTED)
        self.board.report()
        self.snapshot(CRASH)
        events = self.events()
        fault = events[-1]
        self.assertEqual(
            (fault["name"], fault["payload"]["bfar"], fault["payload"]["r0"]),
            ("fault", 0xDEAD0000, 0xDEAD0000),
        )
        self.assertLess(fault["time_ns"], 5e9)
        self.assertNotEqual(events[0]["name"], "recorder_boot")
        figures = self.answer("stats")
        self.assertEqual(len(figures["threads"]), 10)
        self.assertNotRegex(
            " ".join(its["name"] for its in figures["threads"] + figures["locks"]),
            r"thread \d|mutex \d",
        )
        (finding,) = self.answer("diagnose", "--elf", CRASH)["findings"]
        self.assertEqual((bare(finding["thread"]), finding["site"]), ("radio", "parse_reply"))
        self.assertIn("It held spi", finding["evidence"])
        others = run("babeltrace2", self.trace)
        self.assertEqual(others.stdout, run(BIN / "ctf", "print", self.trace).stdout)

        self.state()
        dumped = self.events(self.folder / "ram.bin", "--elf", CRASH)
        self.assertEqual([{**its, "stream": "stream_0"} for its in dumped], events)

    def test_the_target_is_left_as_it_was_found(self):
        self.serve(CRASH)
        self.board.report()
        self.snapshot(CRASH)
        self.assertEqual(self.state()[0], "running")
        self.assertIn("other firmware", self.snapshot(BUILT / "healthy.elf", status=1).stderr)
        self.assertEqual(self.state()[0], "running")
        self.board.ask("stop")
        before = self.state()
        self.snapshot(CRASH)
        self.assertTrue(self.state() == before)

    def test_a_target_that_has_not_run_says_so(self):
        self.serve(CRASH, "-S")
        self.assertIn("Let the firmware run first", self.snapshot(CRASH, status=1).stderr)

    def test_a_ring_outlives_a_reset(self):
        program = build(self.folder, "bare_metal", "-DCTF_MODE=CTF_KEPT_RING", "-DCTF_CRC=1")
        self.serve(program, *COUNTED, "-action", "reboot=reset")
        self.board.report()
        self.assertIn("from before the target's last reset", self.snapshot(program).stderr)
        kept = self.events()
        self.assertEqual(
            (kept[-1]["name"], kept[-1]["payload"]), ("offset", {"value": 999 % 21 - 10})
        )
        self.assertGreater(len(kept), 500)
        self.capture_file(self.board.sent, program)
        drained = [its["cycles"] for its in self.events()]
        self.assertEqual(drained, [its["cycles"] for its in kept])

    def serve_array(self, name, contents):
        """Firmware that is only an array with these bytes."""
        source, program = self.folder / "array.c", self.folder / "array.elf"
        source.write_text(f"char {name}[{os.path.getsize(contents)}];")
        run(
            f"{TOOL}gcc",
            "-nostdlib",
            f"-Wl,-Tbss={RAM:#x},-e0,--section-start=.text=0",
            source,
            "-o",
            program,
        )
        self.serve(
            Path("/dev/null"), "-S", "-device", f"loader,file={contents},addr={RAM:#x},force-raw=on"
        )
        return program

    def test_zephyrs_buffer_and_a_barectf_ring_are_read_too(self):
        recordings = SHARED / "truth/recordings"
        for folder, file, name in (
            ("zephyr/ram", "raw.bin", "ram_tracing"),
            ("freertos/crash", "ring.bin", "ring"),
        ):
            with self.subTest(folder):
                dump, metadata = (
                    recordings / folder / file,
                    ["--metadata", recordings / folder / "metadata"],
                )
                symbol = ["--symbol", name] if name == "ring" else []
                self.snapshot(self.serve_array(name, dump), *metadata, *symbol)
                found, expected = self.events(), self.events(dump, *metadata)
                self.assertEqual([{**its, "stream": file} for its in found], expected)
                self.assertGreater(len(found), 1000)
