"""What `make dist` packs."""

import os
import tempfile
import unittest
from pathlib import Path

from use import capture_and_print, run

COMPLETE = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
$(complete -p "$1" | grep -o -- '-F [^ ]*' | cut -c4-) "$1" "${@: -1}" "${@: -2:1}"
echo "${COMPREPLY[@]}"
"""


class Archive(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.prefix = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        archive = Path(os.environ["ARCHIVE"]).resolve()
        run("tar", "-xf", archive, "--strip-components", "1", cwd=cls.prefix)

    def text(self, path):
        return (self.prefix / path).read_text()

    def test_the_programs_capture_and_have_the_viewer_inside(self):
        self.assertIn("thread_switched_in", capture_and_print(self.prefix / "bin", self.prefix))
        viewer = (self.prefix / "share/doc/ctf-wasm/viewer.html").read_bytes()
        for program in ["ctf", "hw-bridge"]:
            self.assertTrue(viewer in (self.prefix / "bin" / program).read_bytes(), program)

    def test_it_has_the_recorder_and_the_guides_project(self):
        self.assertIn("ctf/buffer.h", self.text("share/ctf-wasm/recorder/ctf_recorder.c"))
        self.assertIn("spi", self.text("share/ctf-wasm/recorder-example/plain/main.c"))

    def test_the_shells_complete_options(self):
        for program, command, option in [
            ("ctf", "print", "filter"),
            ("hw-bridge", "capture", "baud"),
        ]:
            script = self.prefix / "share/bash-completion/completions" / program
            typed = [program, command, f"--{option[:3]}"]
            self.assertEqual(
                run("bash", "-c", COMPLETE, script, *typed, cwd=self.prefix), f"--{option}\n"
            )
            self.assertIn(f"--{option}", self.text(f"share/zsh/site-functions/_{program}"))
            self.assertIn(
                f"-l {option}", self.text(f"share/fish/vendor_completions.d/{program}.fish")
            )

    def test_each_command_has_a_man_page(self):
        self.assertIn(r"\-\-filter", self.text("share/man/man1/ctf-print.1"))
        self.assertIn(r"\-\-serial", self.text("share/man/man1/hw-bridge-capture.1"))
        self.assertIn("exit status", self.text("share/man/man1/ctf.1"))

    def test_it_has_the_udev_rules_and_the_notices(self):
        self.assertIn("uaccess", self.text("lib/udev/rules.d/60-hw-bridge.rules"))
        notices = self.text("share/doc/ctf-wasm/NOTICES.txt")
        for part in [
            "GNU LESSER GENERAL PUBLIC LICENSE",
            "Mozilla Public License",
            "preact",
            "parquet",
        ]:
            self.assertTrue(part in notices, part)
