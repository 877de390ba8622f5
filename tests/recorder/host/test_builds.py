"""Settings, mistakes, and the ELF file."""

import re
import shutil
import zlib

from programs import BIN, C99, CXX, HERE, RECORDER, RecorderTest, build, compile_with, need, run


class Builds(RecorderTest):
    def test_the_uuid_has_the_digest_of_the_format(self):
        files = [RECORDER / "ctf" / name for name in ("events.h", "metadata.h")]
        code = re.sub(
            r"/\*.*?\*/|\s|\\\n", "", "".join(its.read_text() for its in files), flags=re.DOTALL
        )
        wanted = f"#define FORMAT_DIGEST {zlib.crc32(code.encode()):#010x}u"
        self.assertTrue(
            wanted in (RECORDER / "ctf/layout.h").read_text(), f"layout.h needs {wanted}"
        )

    def test_the_elf_file_of_other_settings_is_noticed(self):
        self.record(build("calls.c"), "values")
        for setting in "-DCTF_CLOCK_HZ=24000000", "-DCTF_CRC=1", "-DCTF_CORES=4":
            ran = self.try_capture(build("calls.c", setting), self.folder / "t")
            self.assertEqual(ran.returncode, 1, ran.stderr)
            self.assertIn("different builds", ran.stderr, setting)

    def test_an_elf_file_with_other_texts_is_noticed(self):
        self.record(build("calls.c"), "values")
        read = run(BIN / "ctf", "print", self.raw, "--elf", build("random_run.c"))
        self.assertEqual(read.returncode, 1)
        self.assertIn("is the ELF file that of this build?", read.stderr)

    def test_the_elf_file_of_another_build_names_nothing(self):
        self.record(build("calls.c"), "values")
        trace, _ = self.capture(build("calls.c"))
        read = run(BIN / "ctf", "print", trace, "--elf", build("calls.c", "-DCTF_CRC=1"))
        self.assertIn("this is another build than the one that was traced", read.stderr)
        self.assertEqual(run(BIN / "ctf", "print", trace, "--elf", build("calls.c")).stderr, "")

    def test_a_damaged_elf_file_is_refused_by_name(self):
        program, bad = build("calls.c"), self.folder / "bad.elf"
        self.record(program, "values")
        need("objcopy")
        for option, cause in [
            ("--strip-all", "from before it was stripped"),
            ("--remove-section=.ctf_metadata", "this ELF file has no metadata"),
            ("--strip-symbol=ctf_recorder_identity", "lacks the constant"),
        ]:
            self.assertEqual(run("objcopy", option, program, bad).returncode, 0)
            read = run(BIN / "ctf", "print", self.raw, "--metadata", bad)
            self.assertEqual(read.returncode, 1)
            self.assertRegex(read.stderr, f"bad.elf: .*{cause}")

    def test_mistakes_are_named_when_it_is_compiled(self):
        source = self.folder / "mistake.c"
        for line, options, name in [
            ("", ["-DCTF_CLOCK_HZ=now"], "CTF_CLOCK_HZ_must_be_a_constant"),
            ("", ["-DCTF_BUFFER_BYTES=600"], "hold_4_packets"),
            ("", ["-DCTF_CONFIG_FILE=<stddef.h>"], "Define CTF_CLOCK()"),
            (f'CTF_LOG("{"x" * 129}");', [], "at_most_128_bytes"),
            ('CTF_LOG("%d %Lf", 1, 1.0L);', [], "must_be_numbers_or_pointers"),
            ('CTF_LOG("%s", 1);', [], "format"),
        ]:
            source.write_text(f'#include "ctf_recorder.c"\nvoid f(void) {{ {line} }}\n')
            made = compile_with(C99, *options, "-fsyntax-only", source)
            self.assertNotEqual(made.returncode, 0, name)
            self.assertIn(name, made.stderr)

    def test_it_calls_no_library_but_memcpy(self):
        need("nm")
        own = {
            "read_clock",
            "take_lock",
            "give_lock",
            "own_interrupt",
            "_GLOBAL_OFFSET_TABLE_",
            "memcpy",
        }
        for compiler in C99, CXX:
            for level in "-O0", "-Os", "-O3":
                options = [level, "-DCTF_MODE=CTF_KEPT_RING", "-DCTF_CRC=1", "-fno-stack-protector"]
                made = compile_with(
                    compiler, *options, "-c", RECORDER / "ctf_recorder.c", "-o", self.folder / "o"
                )
                self.assertEqual(made.returncode, 0, made.stderr)
                self.assertLessEqual(set(run("nm", "-uj", self.folder / "o").stdout.split()), own)

    def test_groups_that_are_off_record_nothing(self):
        program = build(
            "calls.c", "-DCTF_LOGS=0", "-DCTF_VALUES=0", "-DCTF_SPANS=0", "-DCTF_INTERRUPTS=0"
        )
        for case in "logs", "values", "nesting":
            self.record(program, case)
            self.assertLess(self.raw.stat().st_size, 60)
        self.assertNotRegex(self.ctf("metadata", program), "log:|level|work_begin|isr_enter")

    def test_cmake_builds_it_into_a_program(self):
        need("cmake")
        shutil.copy(HERE / "ctf_config.h", self.folder)
        (self.folder / "main.c").write_text(
            '#include "ctf_recorder.h"\n__thread uint32_t own_interrupt;\n'
            "uint64_t read_clock(void) { return 0; }\nuint32_t take_lock(void) { return 0; }\n"
            'void give_lock(uint32_t key) {}\nint main(void) { CTF_LOG("built by %s", "CMake"); }\n'
        )
        (self.folder / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.15)\nproject(app C)\n"
            f"add_subdirectory({RECORDER} recorder)\n"
            "add_executable(app main.c)\ntarget_include_directories(app PRIVATE .)\n"
            "target_link_libraries(app PRIVATE ctf_recorder)\n"
        )
        for step in (
            ["-S", self.folder, "-B", self.folder / "out"],
            ["--build", self.folder / "out"],
        ):
            made = run("cmake", *step)
            self.assertEqual(made.returncode, 0, made.stdout + made.stderr)
        self.assertIn("log: built by %s", self.ctf("metadata", self.folder / "out/app"))
