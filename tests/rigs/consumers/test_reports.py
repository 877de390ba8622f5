"""Public parsers read the reports for CI servers and for pull requests."""

import subprocess
import tempfile
import unittest
from pathlib import Path

from junitparser import Error, Failure, JUnitXml, Skipped
from markdown_it import MarkdownIt
from traces import CTF, HOME, RECORDINGS, RULES, naming

HOSTILE = [
    "<script>alert(1)</script>",
    "]]>&amp;\x1b[2J\x01\uffff",
    "a|b\\|c\\\\|d",
    "`x``y```",
    "[link](http://example.invalid) @someone #1 :tada: **bold** ![i](x)",
    "\n```\n# heading",
]


def reports(*arguments):
    """The exit status, the JUnit cases by name, and the Markdown."""
    folder = Path(tempfile.mkdtemp(dir=HOME))
    places = ["--junit", folder / "report.xml", "--markdown", folder / "report.md"]
    done = subprocess.run([CTF, *arguments, *places], capture_output=True, timeout=300)
    [suite] = JUnitXml.fromfile(str(folder / "report.xml"))
    cases = {case.name: case.result for case in suite}
    kinds = [type(result) for results in cases.values() for result in results]
    counts = (suite.tests, suite.failures, suite.errors)
    assert counts == (len(cases), kinds.count(Failure), kinds.count(Error)), counts
    return done.returncode, cases, (folder / "report.md").read_text()


def having(kind, cases):
    return [name for name, results in cases.items() if any(type(its) is kind for its in results)]


class Reports(unittest.TestCase):
    def test_each_match_of_an_assertion_is_a_case(self):
        runs = RECORDINGS / "good", RECORDINGS / "regress"
        status, cases, markdown = reports("diff", *runs, *RULES, "--assert", "cpu(*) < +10%")
        self.assertEqual((status, len(cases)), (1, 10))
        self.assertEqual(having(Failure, cases), ["cpu(logger) < +10%", "cpu(sensor) < +10%"])
        self.assertEqual(cases["cpu(sensor) < +10%"][0].message, "8.07% to 13.53%, +67.6%")
        page = MarkdownIt("commonmark").enable("table").render(markdown)
        self.assertRegex(page, r"(?s)^<h3>ctf diff: failed</h3>.*?<td><code>cpu\(sensor\)</code>")
        status, cases, _ = reports("stats", runs[0], *RULES, "--assert", "cpu(*) < 15%")
        self.assertEqual((status, len(cases), having(Failure, cases)), (0, 10, []))

    def test_each_kind_of_finding_is_a_case(self):
        status, cases, markdown = reports("diagnose", RECORDINGS / "inversion", *RULES)
        self.assertEqual((status, having(Failure, cases)), (0, ["no priority-inversion"]))
        self.assertIn("31.65 ms", cases["no priority-inversion"][0].text)
        self.assertIn("comms waited 31.65 ms for spi", markdown)
        _, cases, _ = reports("diagnose", naming(["alone"]), "--fail-on", "any")
        self.assertIn("no leak", having(Skipped, cases))

    def test_a_trace_that_cannot_be_read_is_an_error(self):
        for command in ["stats"], ["diagnose"], ["diff", RECORDINGS / "good"]:
            status, cases, markdown = reports(*command, HOME / "absent")
            self.assertEqual((status, having(Error, cases)), (1, ["all was read"]))
            self.assertRegex(markdown, r"(?s): failed\n.*absent")

    def test_text_from_a_trace_stays_text(self):
        trace = naming(HOSTILE)
        for command in ["stats"], ["diff", "--all", naming(["other"])]:
            _, cases, markdown = reports(*command, trace, "--assert", "cpu(*) < 1%")
            self.assertEqual(len(having(Failure, cases)), len(HOSTILE))
            self.assertIn(f"cpu({HOSTILE[0]}) < 1%", cases)
            tokens = MarkdownIt("commonmark").enable("table").parse(markdown)
            inline = [child for token in tokens for child in token.children or []]
            self.assertEqual({child.type for child in inline}, {"text", "code_inline"})
            self.assertEqual(sum(token.type == "heading_open" for token in tokens), 1)
            self.assertNotIn("html_block", {token.type for token in tokens})
            outside = " ".join(child.content for child in inline if child.type == "text")
            self.assertNotRegex(outside, r"script|someone|example|heading|[`|]")
            code = " ".join(child.content for child in inline if child.type == "code_inline")
            for name in HOSTILE[0], HOSTILE[2], HOSTILE[3], HOSTILE[4]:
                self.assertIn(name, code.replace("\u200b", ""))
