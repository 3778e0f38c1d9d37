"""RSpec."""

from typing import override

from specproof.runners.base import RunnerCommand, TestRunner


class RSpecRunner(TestRunner):
    name = "RSpec"
    test_group = "ruby"
    marker_file_prefix = "Gemfile"
    marker_text = b"rspec"
    default_report_path = "reports/rspec.xml"
    report_option_pattern = "--out"

    @override
    def build_command(self, report_path: str) -> RunnerCommand:
        return RunnerCommand(("rspec", "--format", "RspecJunitFormatter", "--out", report_path))


RUNNERS = (RSpecRunner(),)
