"""The bench guide's jobs for CI, against firmware that serves one interrupt late, all, or none."""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from bench import BIN, PATIENCE, read, running, wait_until
from cortex_m3 import booted, build

HERE = Path(__file__).parent
GUIDE = (HERE / "../../../docs/ci.md").read_text()
RULES, EACH_COMMIT, NEW_BASELINE, OVERNIGHT = re.findall(r"```\w+\n(.*?)```", GUIDE, re.DOTALL)
ROUNDS, LATE_ROUND, EVENTS_PER_ROUND = 4000, 2500, 4
NANOSECONDS_PER_CYCLE = 40
# The board's time follows its instructions, so a busy host makes no response late.
COUNTED_TIME = ["-icount", "shift=5,sleep=off"]
WINDOW = "trace/window-0001"


class CiJobs(unittest.TestCase):
    builds: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.builds = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        plants = {"sound": [], "planted": [f"-DLATE_ROUND={LATE_ROUND}"], "slow": ["-DSLOW_ENTRY"]}
        for name, options in plants.items():
            (cls.builds / name).mkdir()
            build(HERE / "sampler", cls.builds / name, *options)
            (cls.builds / name / "board.toml").write_text(RULES)

    def run_job(self, job: str, firmware: str) -> tuple[int, str]:
        """Ends its capture as Ctrl-C does, after enough rounds. Gives its status and its output."""
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copytree(self.builds / firmware, self.folder, dirs_exist_ok=True)

        def said() -> str:
            return read(self.folder / "said").decode(errors="replace")

        with (
            booted(self.folder, *COUNTED_TIME) as (_, port),
            open(self.folder / "said", "wb") as out,
        ):
            path = f"{BIN}{os.pathsep}{os.environ['PATH']}"
            variables = {**os.environ, "PATH": path, "PORT": port, "DURATION": f"{PATIENCE}s"}
            command = ["sh", "-ec", f"trap : INT\n{job}"]
            options = {"cwd": self.folder, "env": variables, "stdout": out, "stderr": out}
            with running(command, start_new_session=True, **options) as shell:

                def has_enough() -> bool:
                    return self.report().get("events", 0) >= ROUNDS * EVENTS_PER_ROUND

                wait_until(lambda: has_enough() or shell.poll() is not None, said)
                self.assertIsNone(shell.poll(), said())
                os.killpg(shell.pid, signal.SIGINT)
                return shell.wait(PATIENCE), said()

    def report(self) -> Any:
        return json.loads(read(self.folder / "trace/.hw-bridge/report.json") or "{}")

    def output(self, *command: str | Path) -> str:
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=True)
        self.assertEqual(done.stderr, "")
        return done.stdout

    def test_overnight_the_trigger_saves_just_the_late_response(self) -> None:
        status, said = self.run_job(OVERNIGHT, "planted")
        self.assertEqual(status, 1, said)
        self.assertEqual(sorted(os.listdir(self.folder / "trace")), [".hw-bridge", "window-0001"])
        trigger = self.report()["trigger"]
        self.assertEqual(trigger["matches"], 1)
        self.assertGreaterEqual(trigger["spans"][0]["count"], ROUNDS - 1)
        self.assertIn(read(self.folder / WINDOW / "stream_0"), read(self.folder / "sent"))

        text = self.output("babeltrace2", "--clock-seconds", WINDOW)
        self.assertEqual(self.output(BIN / "ctf", "print", "--clock-seconds", WINDOW), text)
        raised = re.findall(r"\[([\d.]+)\].* round = (\d+), true_cycles = (\d+)", text)
        times = {int(number): time for time, number, _ in raised}
        nanoseconds = [int(time.replace(".", "")) for time in times.values()]
        self.assertEqual(nanoseconds, [int(row[2]) * NANOSECONDS_PER_CYCLE for row in raised])
        self.assertGreater(nanoseconds[0], NANOSECONDS_PER_CYCLE << 32, "the clock has not wrapped")
        self.assertEqual(list(times), list(range(min(times), max(times) + 1)))
        late = int(times[LATE_ROUND].replace(".", ""))
        # The job's --pre and --post, and up to a packet more.
        self.assertTrue(19e6 < late - nanoseconds[0] < 30e6, times)
        self.assertTrue(4e6 < nanoseconds[-1] - late < 15e6, times)

        self.assertRegex(said, rf"Saving {WINDOW}: response >= 50us: .* at {times[LATE_ROUND]}\n")
        self.assertRegex(
            said, rf"FAILED +max\(response\) < 50us.*\n +30\d\.\d us at {times[LATE_ROUND]}"
        )
        self.assertIn("erase_flash_page", said)
        named = self.output(BIN / "ctf", "print", "--elf", "firmware.elf", WINDOW)
        names = re.findall(r"<(\w+)>", named)
        self.assertEqual(set(names), {"filter_samples", "erase_flash_page", "conversion_done"})
        self.assertRegex(named, rf"<erase_flash_page> }}\n.* round = {LATE_ROUND},")

    def test_overnight_nothing_is_saved_without_the_plant(self) -> None:
        status, said = self.run_job(OVERNIGHT, "sound")
        self.assertEqual((status, os.listdir(self.folder / "trace")), (0, [".hw-bridge"]), said)

    def test_each_commit_passes_without_a_plant_and_fails_with_either(self) -> None:
        capture = EACH_COMMIT.split("ctf diff")[0]
        status, said = self.run_job(capture + NEW_BASELINE, "sound")
        self.assertEqual(status, 0, said)
        baseline = self.folder / "baseline.json"
        cases = {"sound": [], "planted": ["max(response)"], "slow": ["median(response)"]}
        for firmware, failures in cases.items():
            shutil.copy(baseline, self.builds / firmware)
            status, said = self.run_job(EACH_COMMIT, firmware)
            self.assertEqual(status, len(failures), said)
            self.assertEqual(re.findall(r"^FAILED +(\S+)", said, re.MULTILINE), failures, said)
            self.assertEqual(len(re.findall(r"^passed ", said, re.MULTILINE)), 4 - status, said)
            [suite] = ElementTree.parse(self.folder / "report.xml").getroot()
            self.assertEqual((suite.get("tests"), suite.get("failures")), ("5", str(status)))
            markdown = (self.folder / "report.md").read_text()
            self.assertEqual("Significant change" in markdown, firmware == "slow", markdown)
