"""cargo-nextest. `cargo test` writes no JUnit report on a stable toolchain."""

from typing import override

from specproof.runners.base import RunnerCommand, TestRunner


class NextestRunner(TestRunner):
    name = "cargo nextest"
    test_group = "rust"
    marker_file_prefix = "Cargo.toml"
    default_report_path = "target/nextest/default/junit.xml"
    setup_note = 'needs junit.path = "junit.xml" under [profile.default] in .config/nextest.toml'

    @override
    def build_command(self, report_path: str) -> RunnerCommand:
        return RunnerCommand(("cargo", "nextest", "run"))


RUNNERS = (NextestRunner(),)
