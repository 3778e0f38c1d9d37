"""pytest."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import override

from specproof.runners.base import RunnerCommand, TestRunner
from specproof.runners.scaffold_template import ScaffoldTemplate
lazy from specproof.languages.python import runner_config
lazy from specproof.languages.python.config import find_pytest_options, get_name_patterns
lazy from specproof.runners.arguments import Arguments
lazy from specproof.runners.filters import Filter, TestFilterSet
lazy from specproof.symbolic.interpreter.module_loader import ModuleLoader
lazy from specproof.text.paths import get_file_name


class PytestScaffold(ScaffoldTemplate):
    name = "pytest"
    template_name = "pytest.py.jinja"
    file_name_pattern = r"test_\w+\.py|\w+_test\.py|tests?\.py"
    file_name_format = "test_{snake}.py"
    example_path = "tests/test_rate_limit.py"

    @override
    def format_test_name(self, words: Sequence[str]) -> str:
        return "_".join(["test", *words]).lower()


class PytestRunner(TestRunner["ModuleLoader"]):
    name = "pytest"
    test_group = "python"
    default_report_path = "reports/pytest.xml"
    report_option_pattern = "--junit-?xml"
    scaffold = PytestScaffold()
    command_pattern = r"py\.?test"
    config_file_pattern = (
        r"\.?pytest\.(?:toml|ini)|pyproject\.toml|tox\.ini|setup\.cfg|conftest\.py"
    )

    @override
    def build_command(self, report_path: str) -> RunnerCommand:
        return RunnerCommand(("pytest", f"--junitxml={report_path}"))

    @override
    def parse_arguments(self, arguments: Arguments) -> list[Filter]:
        return runner_config.parse_arguments(arguments)

    @override
    def parse_config(self, loader: ModuleLoader, path: str) -> list[TestFilterSet]:
        if not path.endswith(".py"):
            invocation = runner_config.parse_config_file(path, loader.read_text(path))
        elif re.search(rb"collect_ignore|def pytest_", loader.read_bytes(path)):
            invocation = runner_config.parse_conftest(loader, path)
        else:
            return []
        return [TestFilterSet(self.test_group, (invocation,))]

    @override
    def extract_script(self, loader: ModuleLoader, path: str) -> str:
        """Return the `commands` of a `tox.ini`. Its `deps` name pytest too, but do not run it."""
        if get_file_name(path) != "tox.ini":
            return ""
        pattern = r"(?m)^commands\w*[ \t]*=(.*(?:\n(?![\w\[]).*)*)"
        return "\n".join(re.findall(pattern, loader.read_text(path)))

    @override
    def find_naming_violations(self, loader: ModuleLoader, path: str) -> Iterator[str]:
        globs = get_name_patterns(find_pytest_options(loader.read_text, path)).files
        if not any(fnmatchcase(get_file_name(path), get_file_name(glob)) for glob in globs):
            yield "name"
        yield from re.findall(r"(?:^|/)(\.(?=\w)|build(?=/)|dist(?=/))", path)


RUNNERS = (PytestRunner(),)
