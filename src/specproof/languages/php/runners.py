"""PHPUnit."""

from typing import override

from specproof.runners.base import RunnerCommand, TestRunner


class PHPUnitRunner(TestRunner):
    name = "PHPUnit"
    test_group = "php"
    marker_file_prefix = "composer.json"
    marker_text = b"phpunit"
    default_report_path = "reports/php.xml"
    report_option_pattern = "--log-junit"

    @override
    def build_command(self, report_path: str) -> RunnerCommand:
        return RunnerCommand(("phpunit", "--log-junit", report_path))


RUNNERS = (PHPUnitRunner(),)
