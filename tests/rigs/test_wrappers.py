"""`ctf diagnose` on a real program under LTTng's pthread and libc wrappers."""

import json
import os
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

CTF = Path(os.environ["BIN"], "ctf")
WRAPPERS = "liblttng-ust-pthread-wrapper.so liblttng-ust-libc-wrapper.so"


class Wrappers(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.home = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.program = cls.home / "wrapped"
        cls.environment = {**os.environ, "LTTNG_HOME": str(cls.home)}
        source = Path(__file__).with_name("wrapped.c")
        subprocess.run(["gcc", "-pthread", "-o", cls.program, source], check=True)
        # Root has one daemon for the whole system, whatever its home.
        if cls.lttng("list", check=False).returncode == 0:
            raise RuntimeError("another LTTng session daemon is running")
        daemon = ["lttng-sessiond", "--no-kernel", "--quiet"]
        cls.addClassCleanup(
            cls.enterClassContext(subprocess.Popen(daemon, env=cls.environment)).terminate
        )
        deadline = time.monotonic() + 60
        while cls.lttng("list", check=False).returncode and time.monotonic() < deadline:
            time.sleep(0.1)

    @classmethod
    def lttng(cls, *words, check=True):
        command = ["lttng", "--no-sessiond", *words]
        return subprocess.run(command, env=cls.environment, check=check, capture_output=True)

    def findings(self, bug):
        trace = self.home / bug
        self.lttng("create", bug, f"--output={trace}")
        events = "lttng_ust_pthread:*,lttng_ust_libc:*,lttng_ust_statedump:*"
        self.lttng("enable-event", "--userspace", events)
        self.lttng("add-context", "--userspace", "-tvpid", "-tvtid", "-tprocname", "-tip")
        self.lttng("start")
        preload = {"LD_PRELOAD": WRAPPERS, "LTTNG_UST_REGISTER_TIMEOUT": "30000"}
        subprocess.run([self.program, bug], env=self.environment | preload, check=True, timeout=60)
        self.lttng("destroy")
        command = [CTF, "diagnose", trace, "--elf", self.program, "--json"]
        return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)[
            "findings"
        ]

    def test_a_healthy_run_has_no_finding(self):
        self.assertEqual(self.findings("none"), [])

    def test_a_deadlock_has_its_threads_and_its_locks(self):
        [found] = self.findings("deadlock")
        self.assertEqual((found["kind"], len(set(found["threads"]))), ("deadlock", 2))
        self.assertRegex(found["text"], "waits for files")
        self.assertRegex(found["text"], "waits for settings")

    def test_two_orders_are_found_without_a_deadlock(self):
        [found] = self.findings("lock-order")
        self.assertEqual((found["kind"], found["count"]), ("lock-order", 1))
        self.assertRegex(found["text"], "takes files .* while it holds settings")

    def test_a_leak_has_its_call_site_and_its_bytes(self):
        [found] = self.findings("leak")
        self.assertEqual(found["kind"], "leak")
        self.assertRegex(found["site"], "^new_header")
        # The last blocks may be younger than the oldest that was freed.
        self.assertIn((found["count"], found["bytes"]), [(n, 48 * n) for n in range(36, 41)])
