"""The crates, as cargo installs and packages them."""

import os
import tarfile
import tempfile
import unittest
from pathlib import Path

from use import CHECKOUT, capture_and_print, run

# A package lacks the workspace's profiles. With the same settings, both tests share libraries.
UNOPTIMISED = {
    "CARGO_PROFILE_DEV_OPT_LEVEL": 0,
    "CARGO_PROFILE_DEV_DEBUG": "false",
    "CARGO_PROFILE_DEV_LTO": "off",
}


class Cargo(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.building = UNOPTIMISED | {"CARGO_TARGET_DIR": cls.folder / "target"}

    def test_the_programs_install_from_git_without_the_web_tools(self):
        absent = self.folder / "absent"
        absent.mkdir()
        for tool in ["node", "npm", "wasm-bindgen", "make"]:
            (absent / tool).symlink_to("/bin/false")
        install = [
            "cargo",
            "install",
            "--locked",
            "--debug",
            "--root",
            ".",
            "--git",
            CHECKOUT.as_uri(),
        ]
        path = f"{absent}:{os.environ['PATH']}"
        run(*install, "hw-bridge", "ctf-cli", cwd=self.folder, PATH=path, **self.building)

        programs = self.folder / "bin"
        self.assertIn("thread_switched_in", capture_and_print(programs, self.folder))
        run(programs / "ctf", "convert", "trace", "page.html", "--to", "html", cwd=self.folder)
        pages = "".join(page.read_text() for page in self.folder.glob("page*.html"))
        self.assertIn("thread_switched_in", pages)
        serve = ["capture", "--file", "raw", "--metadata", "metadata", "-o", "other", "--serve"]
        refusal = run(programs / "hw-bridge", *serve, cwd=self.folder, status=1)
        self.assertIn("--viewer FILE", refusal)

    def test_each_crate_builds_from_its_package_which_has_the_licences(self):
        crates = ["hw-bridge", *(its.name for its in (CHECKOUT / "ctf-wasm/crates").iterdir())]
        selection = [f"--package={crate}" for crate in crates]
        run(
            "cargo",
            "package",
            "--locked",
            "--allow-dirty",
            *selection,
            cwd=CHECKOUT,
            **self.building,
        )
        packages = list((self.folder / "target/package").glob("*.crate"))
        self.assertEqual(len(packages), len(crates))
        for package in packages:
            with tarfile.open(package) as files:
                for licence in ["LICENSE-MIT", "LICENSE-APACHE"]:
                    packed = files.extractfile(f"{package.stem}/{licence}").read()
                    self.assertEqual(packed, (CHECKOUT / licence).read_bytes())
