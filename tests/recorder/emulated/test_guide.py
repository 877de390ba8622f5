"""The guide, followed word for word in an empty folder."""

import os
import re
import subprocess

from bench import BIN, ENVIRONMENT, PATIENCE, ROOT
from firmware import FREERTOS, PROJECT, FirmwareTest, free_port

GUIDE = (PROJECT / "docs/freertos.md").read_text()
# A block, with the paragraph before it.
BLOCK = re.compile(r"((?:[^\n]+\n)+)\n```(sh|make|c)\n(.*?)```", re.DOTALL)


def edited(text, instruction, lines):
    if "At the end of" in instruction:
        return text + lines
    if found := re.search(r"as the body of `(\w+)`", instruction):
        return re.sub(rf"({found[1]}\(void\) \{{\n).*?\}}", rf"\1{lines}}}", text, flags=re.DOTALL)
    name = re.search(r"after the line that creates `(\w+)`", instruction)[1]
    return re.sub(rf"    {name} = x\w+Create.*\n", lambda line: line[0] + lines, text)


class Guide(FirmwareTest):
    def shell(self, lines):
        path = os.pathsep.join([str(BIN), str(ROOT / "usr/bin"), os.environ["PATH"]])
        places = {"PATH": path, "CTF": str(PROJECT / "hw-bridge"), "FREERTOS": str(FREERTOS)}
        script = "trap 'kill $! 2>/dev/null || true' EXIT\n" + lines.replace(
            "5555", str(free_port())
        )
        ran = subprocess.run(
            ["sh", "-ec", script],
            cwd=self.folder,
            env={**ENVIRONMENT, **places, "MAKEFLAGS": ""},
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        self.assertEqual(ran.returncode, 0, ran.stderr)
        self.assertNotRegex(ran.stderr, r"\.[ch]:\d+.*warning")
        return ran.stdout

    def test_a_plain_project_gets_its_diagnosis_with_a_few_lines(self):
        own_lines = 0
        for paragraph, language, lines in BLOCK.findall(GUIDE):
            instruction = " ".join(paragraph.split())
            if language == "sh":
                output = self.shell(lines)
                continue
            file = self.folder / re.search(r"(?:At the end of|In) `([\w.]+)`", instruction)[1]
            before = file.read_text()
            file.write_text(edited(before, instruction, lines))
            self.assertIn(lines, file.read_text())
            own_lines += lines.count("\n")
        self.assertEqual(own_lines, 7)
        self.assertIn("seven lines", GUIDE)
        shown = " ".join(re.search(r"```text\n(.*?)```", GUIDE, re.DOTALL)[1].split())
        self.assertRegex(output, re.sub(r"\d+\\\.\d+", "[0-9.]+", re.escape(shown)))

        main = self.folder / "main.c"
        main.write_text(main.read_text().replace("CreateBinary", "CreateMutex"))
        self.assertNotIn("priority-inversion:", self.shell(lines))
