"""`dotnet test`, for xUnit, NUnit and MSTest."""

from typing import override

from specproof.runners.base import RunnerCommand, TestRunner


class DotnetRunner(TestRunner):
    name = "dotnet test"
    test_group = "dotnet"
    default_report_path = "**/TestResults/*.xml"
    setup_note = "needs the package JunitXml.TestLogger in each test project"

    @override
    def build_command(self, report_path: str) -> RunnerCommand:
        return RunnerCommand(("dotnet", "test", "--logger", "junit"))


RUNNERS = (DotnetRunner(),)
