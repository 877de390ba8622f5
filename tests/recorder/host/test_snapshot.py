"""`hw-bridge snapshot`, against servers that differ in all that the protocol allows."""

import socket

from gdb_server import GdbServer, packet, with_runs
from programs import BIN, RecorderTest, build, need, run

FIXED = ("-DCTF_MODE=CTF_RING", "-no-pie", "-fno-pie")
# What `dump_memory` writes before the recorder's memory.
BEFORE = 1001 + 512


class Running(GdbServer):
    stop_reply, halts = packet(b"T02"), True

    def read(self, address, count):
        data = super().read(address, count)
        if (self.halts and b"\x03" in self.requests) or data == b"E14":
            return data
        return b"%04x" % len(self.requests) + data[4:]

    def reply(self, request):
        return self.stop_reply if request == b"\x03" else super().reply(request)


class Snapshot(RecorderTest):
    def setUp(self):
        super().setUp()
        need("nm")
        self.program, self.trace = build("random_run.c", *FIXED), self.folder / "snapshot"
        self.record(self.program, 1, 2000, "dump")
        self.expected = [its["time_ns"] for its in self.events(self.raw, "--elf", self.program)]
        rows = (line.split() for line in run("nm", self.program).stdout.splitlines())
        self.symbols = {row[2]: int(row[0], 16) for row in rows if len(row) == 3}
        self.memory = {self.symbols["ctf_recorder"]: self.raw.read_bytes()[BEFORE:]}

    def snapshot(self, address, *options, program=None):
        target = ["--gdb", address, "--elf", program or self.program]
        return run(BIN / "hw-bridge", "snapshot", *target, "-o", self.trace, *options)

    def assert_whole(self, server, *options):
        ran = self.snapshot(server.address, *options)
        self.assertEqual(ran.returncode, 0, ran.stderr)
        self.assertEqual([its["time_ns"] for its in self.events(self.trace)], self.expected)

    def assert_refused(self, ran, cause, status=1):
        self.assertEqual(ran.returncode, status, ran.stderr)
        self.assertIn(cause, ran.stderr)
        self.assertFalse(self.trace.exists())

    def test_a_halted_target_is_only_read(self):
        class Stub(GdbServer):
            greeting = packet(b"S05")

        server = Stub(self.memory)
        self.assert_whole(server)
        self.assertEqual(server.others(), [])

    def test_it_is_resumed_if_that_is_asked(self):
        server = GdbServer(self.memory)
        self.assert_whole(server, "--resume")
        self.assertEqual(server.others(), [b"c"])

    def test_one_that_the_connection_halted_runs_on_even_after_an_error(self):
        class Halting(GdbServer):
            greeting = packet(b"T02thread:01;")

        server = Halting({})
        self.assert_refused(self.snapshot(server.address), "cannot read `ctf_recorder` at 0x")
        self.assertEqual(server.others(), [b"c"])

    def test_one_that_is_still_running_is_halted_for_the_reading(self):
        class Silent(Running):
            stop_reply = b""

        for kind in (Running, Silent):
            server = kind(self.memory)
            self.assert_whole(server, "--force")
            self.assertEqual(server.others(), [b"\x03", b"c"])

    def test_one_that_does_not_halt_gives_no_torn_trace(self):
        class Deaf(Running):
            stop_reply, halts = b"", False

        self.assert_refused(self.snapshot(Deaf(self.memory).address), "does not halt")

    def test_runs_short_replies_damage_and_asides_change_nothing(self):
        class Awkward(GdbServer):
            features = b""

            def reply(self, request):
                turn = len(self.requests) % 7
                if request == b"-":
                    return self.last
                if turn == 1:
                    return b"-"
                self.last = packet(with_runs(self.data(request)[:50].upper()))
                if turn == 3:
                    return b"+$" + b"00#00"
                if turn in (4, 5):
                    return (b"+50% done" if turn == 4 else b"+$0012") + self.last
                return b"+" + packet(b"Stop:T05", b"%") + packet(b"O68690a") + self.last

        self.assert_whole(Awkward(self.memory))

    def test_any_array_is_read_by_its_name(self):
        metadata = self.folder / "metadata"
        metadata.write_text(self.ctf("metadata", self.program))
        renamed = self.folder / "other.elf"
        edits = ["--remove-section=.ctf_metadata", "--redefine-sym=ctf_recorder=my_ring"]
        self.assertEqual(run("objcopy", *edits, self.program, renamed).returncode, 0)
        nowhere = "127.0.0.1:1"
        self.assert_refused(
            self.snapshot(nowhere, program=renamed), "name your own buffer with --symbol"
        )
        self.assert_refused(
            self.snapshot(nowhere, "--symbol", "my_ring", program=renamed), "--metadata FILE", 2
        )
        self.assert_refused(
            self.snapshot(nowhere, "--symbol", "my_rink"), "has no variable `my_rink`"
        )
        self.assert_refused(self.snapshot(nowhere, "--symbol", "now"), "not a pointer to it")
        self.program = renamed
        self.assert_whole(GdbServer(self.memory), "--symbol", "my_ring", "--metadata", metadata)

    def test_no_server_gets_advice(self):
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            ran = self.snapshot(f"127.0.0.1:{closed.getsockname()[1]}")
        self.assert_refused(ran, "Start a GDB server")

    def test_a_server_that_misbehaves_is_given_up(self):
        for reply, cause in [
            (b"Debugger\r\n> ", "detach any other"),
            (b"-", "keep arriving damaged"),
            (b"+$" + b"0" * 100_000, "over the limit"),
            (b"+" + packet(b"0*~" * 1000), "over the limit"),
            (b"+" + packet(b"00" * 5000), "more bytes than were asked for"),
            (b"+" + packet(b"E.\x1b[2Jlocked"), "locked"),
        ]:
            server = type("Odd", (GdbServer,), {"reply": lambda *_, reply=reply: reply})({})
            ran = self.snapshot(server.address)
            self.assert_refused(ran, cause)
            self.assertNotIn("\x1b", ran.stderr)

    def test_other_firmware_is_noticed(self):
        ((start, ring),) = self.memory.items()
        uuid = ring[20:36]
        other_code = {self.symbols["main"] & ~0xFFFF: bytes(range(256)) * 256}
        for memory, cause in [
            ({start: ring.replace(uuid, bytes(16))}, "its packets have another UUID"),
            ({**self.memory, **other_code}, "its code differs"),
            ({start: bytes(len(ring))}, "has no events"),
        ]:
            self.assert_refused(self.snapshot(GdbServer(memory).address), cause)

    def test_a_folder_in_the_way_is_noticed_before_the_target_is_touched(self):
        self.trace.mkdir()
        (self.trace / "notes").write_text("mine")
        ran = self.snapshot("127.0.0.1:1")
        self.assertEqual(ran.returncode, 1)
        self.assertNotIn("GDB server", ran.stderr)
