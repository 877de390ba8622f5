"""Each planted bug is named with no rules, and the healthy build has none."""

from bench import BIN
from firmware import FirmwareTest, bare, build, run

# What the finding says, by the bug.
PLANTED = {
    "inversion": {
        "kind": "priority-inversion",
        "thread": "radio",
        "object": "spi",
        "holder": "writer",
        "culprits": "compressor",
    },
    "deadlock": {"kind": "deadlock", "threads": "settings"},
    "lock_order": {"kind": "lock-order", "threads": "settings"},
    "queue_full": {"kind": "queue-full", "object": "samples"},
    "late_period": {"kind": "late-period", "thread": "control", "culprits": "storage"},
    "starvation": {"kind": "starvation", "thread": "writer", "culprits": "compressor"},
    "leak": {"kind": "leak", "site": "new_frame"},
    "crash": {"kind": "fault", "thread": "radio", "site": "parse_reply"},
}


class Findings(FirmwareTest):
    def diagnose(self, bug):
        program = build(self.folder, bug, MODE="")
        self.report = self.record(program)
        return self.answer("diagnose", "--elf", program)

    def test_the_healthy_build_has_none_and_all_are_looked_for(self):
        diagnosis = self.diagnose("healthy")
        self.assertEqual((diagnosis["findings"], diagnosis["unchecked"]), ([], []))
        run(BIN / "ctf", "stats", self.trace, "--assert", "max(latency(control)) < 1ms")

    def test_each_bug_is_the_one_finding(self):
        for bug, expected in PLANTED.items():
            with self.subTest(bug):
                (finding,) = self.diagnose(bug)["findings"]
                first = {
                    key: finding[key][0] if key.endswith("s") else finding[key] for key in expected
                }
                self.assertEqual(
                    {key: bare(text).split("+")[0] for key, text in first.items()}, expected
                )
                if bug == "queue_full":
                    self.assertEqual(
                        finding["count"], self.report["conversions"] - self.report["sent_samples"]
                    )
                if bug == "leak":
                    self.assertEqual(finding["count"], (self.report["frames"] + 1) // 8)

    def test_a_suspended_scheduler_is_named_and_hides_no_latency(self):
        (finding,) = self.diagnose("late_period")["findings"]
        self.assertIn("held off by storage, with the scheduler locked", finding["text"])
        run(BIN / "ctf", "stats", self.trace, "--assert", "max(latency(control)) < 1ms", status=1)
        run(BIN / "ctf", "stats", self.trace, "--assert", "max(latency(control)) < 6ms")
