"""Vitest, Jest, Mocha, Playwright and Cypress."""

import re
from collections.abc import Collection
from typing import override

from specproof.runners.base import RunnerCommand, TestRunner
from specproof.runners.scaffold_template import ScaffoldTemplate
lazy from specproof.languages.javascript import runner_config
lazy from specproof.languages.javascript.config_loader import ConfigTable, get_table, load_config
lazy from specproof.runners.arguments import Arguments
lazy from specproof.runners.filters import Filter, Invocation, TestFilterSet, exclude_all
lazy from specproof.symbolic.interpreter.module_loader import ModuleLoader

_CONFIG_KEYWORDS = ("playwright", "cypress", "vite", "mocha", "jest")
"""The first of these in a config file's name identifies its runner: `jest-playwright.config.js`."""
_MANIFEST_NAME = "package.json"
_NO_OP_SCRIPT_PATTERN = r"(echo [^&;]*|true|exit 0|:)(\s*(&&|;)\s*(true|exit 0))?"


class _JavaScriptScaffold(ScaffoldTemplate):
    file_name_pattern = r".+\.[cm]?[jt]sx?"
    has_string_titles = True

    def __init__(self, name: str, suffix: str) -> None:
        self.name = name
        self.template_name = f"{name}.{suffix}.jinja"
        self.file_name_format = f"{{snake}}.test.{suffix}"
        self.example_path = f"limit.test.{suffix}"


class _JavaScriptRunner(TestRunner["ModuleLoader"]):
    test_group = "javascript"
    marker_file_prefix = _MANIFEST_NAME
    config_file_pattern = (
        r"(jest|vitest|vite|playwright|cypress)([.-][\w.-]+)?"
        r"\.config([.-][\w.-]+)?\.([cm]?[jt]s|json)|jest-\w+\.json|\.mocharc\.\w+|package\.json"
    )
    has_alternative_configs = True
    config_keyword: str
    manifest_key = ""
    """The key of `package.json` that may contain the runner's config."""

    def parse_table(self, config: ConfigTable) -> tuple[Invocation, ...] | None:
        """Return the invocations that `config` defines, or None if it does not configure tests."""
        raise NotImplementedError

    @override
    def parse_arguments(self, arguments: Arguments) -> list[Filter]:
        return runner_config.parse_arguments(arguments)

    @override
    def parse_config(self, loader: ModuleLoader, path: str) -> list[TestFilterSet]:
        file_name = path.rpartition("/")[2]
        keyword = next((word for word in _CONFIG_KEYWORDS if word in file_name), None)
        invocations = None
        if keyword == self.config_keyword:
            invocations = self.parse_table(load_config(loader, path))
        elif file_name == _MANIFEST_NAME and self.manifest_key:
            manifest = load_config(loader, path)
            if self.manifest_key in manifest:
                invocations = self.parse_table(get_table(manifest, self.manifest_key))
        return [] if invocations is None else [TestFilterSet(self.test_group, invocations)]

    @override
    def find_naming_violations(self, loader: ModuleLoader, path: str) -> list[str]:
        has_test_suffix = re.search(r"[._-](test|spec|cy)\.\w+$|__tests__/", path)
        is_mocha_default = "mocha" in loader.read_text(_MANIFEST_NAME) and "/test/" in f"/{path}"
        return [] if has_test_suffix or is_mocha_default else ["name"]


class VitestRunner(_JavaScriptRunner):
    name = "Vitest"
    marker_text = b"vitest"
    default_report_path = "reports/vitest.xml"
    report_option_pattern = "--outputFile"
    scaffold = _JavaScriptScaffold("vitest", "ts")
    command_pattern = r"vitest(?: run)?"
    config_keyword = "vite"

    @override
    def build_command(self, report_path: str) -> RunnerCommand:
        return RunnerCommand(
            ("npx", "vitest", "run", "--reporter=junit", f"--outputFile={report_path}")
        )

    @override
    def parse_table(self, config: ConfigTable) -> tuple[Invocation, ...] | None:
        if "test" not in config:
            return None
        return runner_config.parse_projects(get_table(config, "test"), runner_config.parse_vitest)


class JestRunner(_JavaScriptRunner):
    """Jest also represents `npm test`, whose actual runner a CI file does not name."""

    name = "Jest"
    marker_text = b'"jest"'
    default_report_path = "reports/jest.xml"
    report_option_pattern = "JEST_JUNIT_OUTPUT_FILE"
    scaffold = _JavaScriptScaffold("jest", "js")
    command_pattern = r"jest|react-scripts test"
    config_keyword = manifest_key = "jest"

    @override
    def build_command(self, report_path: str) -> RunnerCommand:
        environment = frozendict(JEST_JUNIT_OUTPUT_FILE=report_path)
        return RunnerCommand(("npx", "jest", "--reporters=jest-junit"), environment)

    @override
    def parse_table(self, config: ConfigTable) -> tuple[Invocation, ...]:
        return runner_config.parse_projects(config, runner_config.parse_jest)

    @override
    def parse_config(self, loader: ModuleLoader, path: str) -> list[TestFilterSet]:
        filter_sets = super().parse_config(loader, path)
        if scripts := _load_test_scripts(loader, path):
            test_script = scripts[0]
            if re.fullmatch(_NO_OP_SCRIPT_PATTERN, test_script):
                invocation = (exclude_all(f'"test": "{test_script}"'),)
                filter_sets.append(TestFilterSet(self.test_group, (invocation,), is_command=True))
        return filter_sets

    @override
    def extract_script(self, loader: ModuleLoader, path: str) -> str:
        scripts = _load_test_scripts(loader, path)
        is_disabled = scripts and re.fullmatch(_NO_OP_SCRIPT_PATTERN, scripts[0])
        return "" if is_disabled else "\n".join(scripts)

    @override
    def expand_ci_aliases(self, script: str) -> str:
        return re.sub(r"(?m)\b(npm|yarn|pnpm)( run)? test( --)?(?= |$)", "jest", script)


class MochaRunner(_JavaScriptRunner):
    """Mocha also represents `node --test`, whose filter options do not conflict with it."""

    name = "Mocha"
    marker_text = b'"mocha"'
    default_report_path = "reports/mocha.xml"
    report_option_pattern = r"(?:MOCHA_FILE|(?:--reporter-options?|-O)[= ]output)"
    command_pattern = r"_?mocha|node --test"
    config_keyword = manifest_key = "mocha"

    @override
    def build_command(self, report_path: str) -> RunnerCommand:
        options = ("--reporter", "xunit", "--reporter-option", f"output={report_path}")
        return RunnerCommand(("npx", "mocha", *options))

    @override
    def parse_arguments(self, arguments: Arguments) -> list[Filter]:
        long_options = {"-f": "--fgrep", "-i": "--invert"}
        words = [long_options.get(word, word) for word in arguments.words]
        return super().parse_arguments(Arguments(words))

    @override
    def parse_table(self, config: ConfigTable) -> tuple[Invocation, ...]:
        return runner_config.parse_projects(config, runner_config.parse_mocha)


class PlaywrightRunner(_JavaScriptRunner):
    name = "Playwright"
    test_group = config_keyword = "playwright"
    marker_text = b"@playwright/test"
    default_report_path = "reports/playwright.xml"
    report_option_pattern = "PLAYWRIGHT_JUNIT_OUTPUT_NAME"
    command_pattern = r"playwright test"

    @override
    def build_command(self, report_path: str) -> RunnerCommand:
        environment = frozendict(PLAYWRIGHT_JUNIT_OUTPUT_NAME=report_path)
        return RunnerCommand(("npx", "playwright", "test", "--reporter=junit"), environment)

    @override
    def parse_table(self, config: ConfigTable) -> tuple[Invocation, ...]:
        parse_project = runner_config.parse_playwright
        return runner_config.parse_projects(config, parse_project, inherits_config=True)

    @override
    def is_required_by_test(self, path: str, source_text: str, imports: Collection[str]) -> bool:
        return "@playwright/test" in imports or bool(re.search(r"async \(\{\s*page\b", source_text))


class CypressRunner(_JavaScriptRunner):
    name = "Cypress"
    test_group = config_keyword = "cypress"
    marker_text = b'"cypress"'

    @override
    def parse_table(self, config: ConfigTable) -> tuple[Invocation, ...]:
        return runner_config.parse_cypress(config)

    @override
    def is_required_by_test(self, path: str, source_text: str, imports: Collection[str]) -> bool:
        return bool(re.search(r"\.cy\.|cypress/", path))


def _load_test_scripts(loader: ModuleLoader, path: str) -> list[str]:
    """Return the `test` script and then the other CI scripts, if `path` is a `package.json`."""
    if path.rpartition("/")[2] != _MANIFEST_NAME:
        return []
    table = get_table(load_config(loader, path), "scripts")
    scripts = {name: str(script) for name, script in table.items()}
    test_script = re.sub(
        r"(?:npm run|yarn(?: run)?|pnpm(?: run)?) ([\w:-]+)(?: --)?",
        lambda match: scripts.get(match[1], match[0]),
        scripts.get("test", ""),
    )
    # CI does not gate on a script that watches files, debugs or measures coverage.
    other_scripts = [
        script
        for name, script in scripts.items()
        if name != "test" and not re.search("watch|cov|debug|ui|update", name)
    ]
    return [test_script, *other_scripts]


RUNNERS = (VitestRunner(), JestRunner(), MochaRunner(), PlaywrightRunner(), CypressRunner())
