"""The npm package, built by npm from git. `tests/npm` installs its tarball."""

import os
import tempfile
import unittest
from pathlib import Path

from use import CHECKOUT, run

UNOPTIMISED = {
    f"CARGO_PROFILE_{profile}_{setting}": value
    for profile in ["WASM", "WASM_LITE"]
    for setting, value in [("OPT_LEVEL", 0), ("LTO", "off")]
}
COUNT = """
import { openTrace } from 'ctf-wasm';
const trace = await openTrace(process.argv[1]);
for await (const event of trace.events()) console.log(event.name);
trace.close();
"""


class Npm(unittest.TestCase):
    def test_it_installs_from_git(self):
        project = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (project / "package.json").write_text('{ "private": true }')
        bindgen = Path(os.environ["BINDGEN"]).resolve().parent
        target = os.environ.get("NPM_TARGET_DIR")
        building = {"CARGO_TARGET_DIR": target} if target else UNOPTIMISED
        building = building | {"PATH": f"{bindgen}:{os.environ['PATH']}"}
        run("npm", "install", "--no-audit", f"git+{CHECKOUT.as_uri()}", cwd=project, **building)

        trace = CHECKOUT / "fixtures/ctf1/rtos"
        names = run("node", "--input-type=module", "--eval", COUNT, trace, cwd=project)
        self.assertIn("thread_switched_in", names.splitlines())
        self.assertIn("ctf-wasm", run("npx", "--offline", "ctf-wasm", "--help", cwd=project))
        self.assertIn("preact", (project / "node_modules/ctf-wasm/dist/NOTICES.txt").read_text())
