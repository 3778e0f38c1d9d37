"""Starts Vitest, Jest, Mocha, Playwright and node:test."""

import os
import posixpath
import re
import shutil
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, override

from specproof.languages.javascript.package_scripts import (
    ScriptCommand,
    parse_script_call,
    read_package_manifest,
)
from specproof.model.errors import InputError
from specproof.model.sources import WILDCARD, SourceFile
from specproof.project.tree import FileTree
from specproof.runners.launcher import (
    Launch,
    Launcher,
    LaunchRequest,
    TreeCopy,
    find_program,
    iter_parent_directories,
    read_text,
)

_ADD_COMMANDS = frozendict(
    {"pnpm-lock.yaml": "pnpm add -D", "yarn.lock": "yarn add -D", "bun.lock": "bun add -d"}
)
_CONFIG_SUFFIXES = ("js", "ts", "mjs", "mts", "cjs", "cts", "json", "jsonc", "yml", "yaml")
_BUILD_STEP_PATTERN = (
    r"(?!.*--noEmit).*\b(tsc|tsup|tsdown|babel|swc|esbuild|rollup|webpack|build|generate)( |$)"
)
_LOAD_ERROR_PATTERN = (
    r"(?:Cannot find (?:module|package) .*?(?:\nRequire stack:\n- | imported from )"
    r"|(?=file://.*\n.*\n.*\nSyntaxError: .*export))(?P<path>.+\.[cm]?[jt]sx?)\b"
)
_WATCH_OPTIONS = ("--watch", "--watchAll", "--ui", "watch", "dev")
_MOCHA_REPORTER = Path(__file__).with_name("mocha_reporter.cjs")


class _Package(NamedTuple):
    """The runners that a directory's `package.json` and config files name."""

    configured: list[_NodeLauncher]
    installed: list[_NodeLauncher]


class _NodeLauncher(Launcher):
    build_file_pattern = (
        r"package(-lock)?\.json|pnpm-.*\.yaml|yarn\.lock|tsconfig.*\.json|\.mocharc.*|\.babelrc"
        r"|(jest|vitest|vite|playwright|babel)\b.*\b(config|setup|workspace)\b.*"
    )
    package_name: str
    import_pattern: str
    """Regex for the modules that only this runner's tests import."""
    config_stems: tuple[str, ...] = ()
    default_command: tuple[str, ...]
    program_pattern: str
    title_option: str
    has_globals = True
    """Whether its tests may import nothing from it."""

    def matches_command(self, arguments: Sequence[str]) -> bool:
        return find_program(arguments, self.program_pattern) is not None

    def list_file_arguments(self, request: LaunchRequest, *, is_script: bool) -> list[str]:
        return [request.get_argument(entry.file.path) for entry in request.selection]

    def add_options(self, launch: Launch, *options: str) -> None:
        needs_separator = launch.arguments[0] == "npm" and "--" not in launch.arguments
        launch.arguments += ("--",) * needs_separator + options

    @override
    def assign_files(self, tree: FileTree, files: Sequence[SourceFile]) -> dict[str, str]:
        assignments = _assign_files(tree, [file.path for file in files])
        return {path: directory for path, launcher, directory in assignments if launcher is self}

    @override
    def build_launches(self, request: LaunchRequest) -> list[Launch]:
        """Return this runner's commands in the `test` script, which may hold required options."""
        manifest = read_package_manifest(request.tree, request.directory)
        launches: list[Launch] = []
        build_steps: list[tuple[str, ...]] = []
        for command in manifest.expand_script("test") if manifest else ():
            is_runner = self.matches_command(command.arguments)
            is_build_step = re.match(_BUILD_STEP_PATTERN, " ".join(command.arguments))
            if command.needs_shell and (is_runner or is_build_step):
                raise InputError(
                    f"the test script in {posixpath.join(request.directory, 'package.json')} "
                    "needs a shell. Use `specproof run -- npm test`, or a [[runner]] table"
                )
            if is_runner:
                launches.append(self._build_launch(request, command, is_script=True))
                launches[-1].setup_commands, build_steps = build_steps, []
            elif is_build_step:
                build_steps.append(command.arguments)
        default_command = ScriptCommand(self.default_command, {})
        return launches or [self._build_launch(request, default_command, is_script=False)]

    @override
    def matches_user_command(self, arguments: Sequence[str], request: LaunchRequest) -> bool:
        script_name = parse_script_call(arguments)[0]
        manifest = read_package_manifest(request.tree, request.directory) if script_name else None
        # A package manager appends options to the last command of the script.
        commands = manifest.expand_script(script_name) if manifest else []
        return self.matches_command(commands[-1].arguments if commands else arguments)

    @override
    def get_install_hint(self, request: LaunchRequest) -> str:
        manager = _get_add_command(request).partition(" ")[0]
        return self.install_hint or f"Install the project's dependencies with `{manager} install`"

    @override
    def list_program_directories(self, request: LaunchRequest) -> list[Path]:
        directories = (path / "node_modules" / ".bin" for path in request.iter_ancestors())
        return [directory for directory in directories if directory.is_dir()]

    @override
    def link_dependencies(self, tree_copy: TreeCopy, ignored_directory: Path) -> None:
        target = tree_copy.map_path(ignored_directory)
        if ignored_directory.name == "node_modules" and not os.path.lexists(target):
            _link_packages(tree_copy, ignored_directory, target)

    def _build_launch(
        self, request: LaunchRequest, command: ScriptCommand, *, is_script: bool
    ) -> Launch:
        arguments = [word for word in command.arguments if word not in _WATCH_OPTIONS]
        arguments += self.list_file_arguments(request, is_script=is_script)
        launch = Launch(arguments=tuple(arguments), variables=dict(command.variables))
        if titles := {*(test.name for test in entry.tests) for entry in request.selection}:
            pattern = "|".join(sorted(map(_make_title_pattern, titles)))
            self.add_options(launch, f"{self.title_option}=(?:{pattern})")
        return launch


class VitestLauncher(_NodeLauncher):
    name = "Vitest"
    package_name = import_pattern = program_pattern = "vitest"
    config_stems = ("vitest.config", "vitest.workspace")
    default_command = ("vitest", "run")
    title_option = "--testNamePattern"

    @override
    def add_report_options(self, launch: Launch, request: LaunchRequest, report: Path) -> None:
        options = ["--reporter=default", "--reporter=junit", f"--outputFile.junit={report}"]
        self.add_options(launch, *options, *["--run"] * ("--run" not in launch.arguments))


class JestLauncher(_NodeLauncher):
    name = "Jest"
    package_name = "jest"
    import_pattern = "@jest/globals"
    config_stems = ("jest.config",)
    default_command = ("jest",)
    program_pattern = "jest"
    title_option = "--testNamePattern"

    @override
    def matches_command(self, arguments: Sequence[str]) -> bool:
        is_wrapper = find_program(arguments, "react-scripts|craco") is not None
        return super().matches_command(arguments) or (is_wrapper and "test" in arguments)

    @override
    def list_file_arguments(self, request: LaunchRequest, *, is_script: bool) -> list[str]:
        paths = super().list_file_arguments(request, is_script=is_script)
        # The first option ends a preceding list option, which would consume the patterns.
        return ["--watchAll=false", *map(_escape_regex, paths)]

    @override
    def add_report_options(self, launch: Launch, request: LaunchRequest, report: Path) -> None:
        reporter = _find_jest_reporter(request)
        self.add_options(launch, "--reporters=default", f"--reporters={reporter}")
        launch.variables |= {
            "JEST_JUNIT_OUTPUT_FILE": str(report),
            "JEST_JUNIT_ADD_FILE_ATTRIBUTE": "true",
            "JEST_JUNIT_REPORT_TEST_SUITE_ERRORS": "true",
        }


class MochaLauncher(_NodeLauncher):
    name = "Mocha"
    package_name = import_pattern = "mocha"
    config_stems = (".mocharc",)
    default_command = ("mocha",)
    program_pattern = "(?:_|ts-)?mocha"
    title_option = "--grep"
    load_error_pattern = _LOAD_ERROR_PATTERN

    @override
    def list_file_arguments(self, request: LaunchRequest, *, is_script: bool) -> list[str]:
        # Naming a file would omit the root hooks in the others.
        has_config = _has_config(request.tree, request.directory, self)
        paths = [request.get_argument(file.path) for file in request.files]
        is_default_layout = all(posixpath.dirname(path) == "test" for path in paths)
        return [] if is_script or has_config or is_default_layout else paths

    @override
    def add_report_options(self, launch: Launch, request: LaunchRequest, report: Path) -> None:
        self.add_options(launch, f"--reporter={_MOCHA_REPORTER}")
        launch.variables["SPECPROOF_MOCHA_REPORT"] = str(report)


class PlaywrightLauncher(_NodeLauncher):
    name = "Playwright"
    package_name = "@playwright/test"
    import_pattern = r"@?playwright/(?:test|experimental-ct-\w+)"
    config_stems = ("playwright.config",)
    default_command = ("playwright", "test")
    program_pattern = "playwright"
    title_option = "--grep"
    load_error_pattern = _LOAD_ERROR_PATTERN
    has_globals = False

    @override
    def matches_command(self, arguments: Sequence[str]) -> bool:
        return super().matches_command(arguments) and "test" in arguments

    @override
    def list_file_arguments(self, request: LaunchRequest, *, is_script: bool) -> list[str]:
        paths = super().list_file_arguments(request, is_script=is_script)
        # With no config, Playwright would load the tests of the package's other runners too.
        if not (paths or is_script or _has_config(request.tree, request.directory, self)):
            paths = [request.get_argument(file.path) for file in request.files]
        return list(map(_escape_regex, paths))

    @override
    def add_report_options(self, launch: Launch, request: LaunchRequest, report: Path) -> None:
        self.add_options(launch, "--reporter=list,junit")
        launch.variables |= dict.fromkeys(
            ("PLAYWRIGHT_JUNIT_OUTPUT_FILE", "PLAYWRIGHT_JUNIT_OUTPUT_NAME"), str(report)
        )


class NodeTestLauncher(_NodeLauncher):
    name = "node:test"
    install_hint = "Install Node.js from https://nodejs.org"
    package_name = import_pattern = "node:test"
    default_command = ("node", "--test")
    program_pattern = "node|tsx"
    title_option = "--test-name-pattern"
    has_globals = False

    @override
    def matches_command(self, arguments: Sequence[str]) -> bool:
        return super().matches_command(arguments) and "--test" in arguments

    @override
    def list_file_arguments(self, request: LaunchRequest, *, is_script: bool) -> list[str]:
        files = [entry.file for entry in request.selection] or request.files
        return [] if is_script else [request.get_argument(file.path) for file in files]

    @override
    def add_options(self, launch: Launch, *options: str) -> None:
        """Node.js ignores the options that follow a file argument."""
        if "--test" in launch.arguments:
            index = launch.arguments.index("--test") + 1
            launch.arguments = (*launch.arguments[:index], *options, *launch.arguments[index:])
        else:
            escaped = ('"' + option.replace("\\", "\\\\") + '"' for option in options)
            launch.variables["NODE_OPTIONS"] = " ".join((os.getenv("NODE_OPTIONS", ""), *escaped))

    @override
    def add_report_options(self, launch: Launch, request: LaunchRequest, report: Path) -> None:
        # Reporters and destinations are paired by position, so their counts must be equal.
        options = ["--test-reporter=junit", f"--test-reporter-destination={report}"]
        names = [word.partition("=")[0] for word in launch.arguments]
        if "--test-reporter" not in names:
            options.append("--test-reporter=spec")
        if "--test-reporter-destination" not in names:
            options.append("--test-reporter-destination=stdout")
        self.add_options(launch, *options)


def _assign_files(tree: FileTree, paths: list[str]) -> list[tuple[str, _NodeLauncher, str]]:
    """Return the runner and working directory of each of `paths` that has one."""
    get_package = cache(lambda directory: _read_package(tree, directory))
    assignments = []
    for path in paths:
        packages = [
            (directory, package)
            for directory in iter_parent_directories(path)
            if (package := get_package(directory))
        ]
        imported = _find_imported_runner(path, read_text(tree, "", path))
        candidates = [
            *((item, directory) for directory, package in packages for item in package.configured),
            *((item, directory) for directory, package in packages for item in package.installed),
        ]
        if imported:
            candidates = [candidate for candidate in candidates if candidate[0] is imported]
            candidates.append((imported, packages[0][0] if packages else ""))
        else:
            candidates.sort(key=lambda candidate: not candidate[0].has_globals)
        if candidates and not re.search(r"\.cy\.|(^|/)cypress/", path):
            assignments.append((path, *candidates[0]))
    return assignments


def _read_package(tree: FileTree, directory: str) -> _Package | None:
    manifest = read_package_manifest(tree, directory)
    commands = manifest.expand_script("test") if manifest else []
    configured = [
        *(item for call in commands for item in LAUNCHERS if item.matches_command(call.arguments)),
        *(item for item in LAUNCHERS if _has_config(tree, directory, item)),
    ]
    if manifest is None:
        return _Package(configured, []) if configured else None
    configured += [item for item in LAUNCHERS if item.package_name in manifest.keys]
    installed = [item for item in LAUNCHERS if item.package_name in manifest.dependencies]
    return _Package(configured, installed)


def _has_config(tree: FileTree, directory: str, launcher: _NodeLauncher) -> bool:
    return any(
        tree.has_path(posixpath.join(directory, f"{stem}.{suffix}"))
        for stem in launcher.config_stems
        for suffix in _CONFIG_SUFFIXES
    )


def _find_imported_runner(path: str, text: str) -> _NodeLauncher | None:
    for launcher in LAUNCHERS:
        if re.search(rf"""(?:from|require\()\s*["'](?:{launcher.import_pattern})["']""", text):
            return launcher
    # A Playwright test often imports `test` from a module of fixtures.
    return _PLAYWRIGHT if re.search(r"\btest\(.*async \(\{\s*page\b", text) else None


def _find_jest_reporter(request: LaunchRequest) -> Path:
    directories = [path / "node_modules" for path in request.iter_ancestors()]
    if program := shutil.which("jest"):
        directories += Path(program).resolve().parents
    for directory in directories:
        if (directory / "jest-junit" / "package.json").is_file():
            return directory / "jest-junit"
    raise InputError(
        "Jest needs the jest-junit reporter. "
        f"Install it with `{_get_add_command(request)} jest-junit` in {request.absolute_directory}"
    )


def _get_add_command(request: LaunchRequest) -> str:
    """Return the command of the project's package manager that adds a development dependency."""
    if (request.absolute_directory / "pnpm-workspace.yaml").exists():
        return "pnpm add -D -w"
    commands = (
        command
        for directory in request.iter_ancestors()
        for name, command in _ADD_COMMANDS.items()
        if (directory / name).exists()
    )
    return next(commands, "npm install --save-dev")


def _link_packages(tree_copy: TreeCopy, source: Path, target: Path) -> None:
    """Link each package of `source` into `target`. A workspace package links to its copy."""
    target.mkdir(parents=True)
    for entry in source.iterdir():
        if entry.name.startswith("@") and entry.is_dir():
            _link_packages(tree_copy, entry, target / entry.name)
        elif entry.name not in (".cache", ".vite", ".vite-temp"):
            real_path = entry.resolve()
            is_installed = "node_modules" in real_path.parts
            link_target = real_path if is_installed else tree_copy.map_path(real_path)
            (target / entry.name).symlink_to(link_target, entry.is_dir())


def _make_title_pattern(title: str) -> str:
    parts = (r"\s+".join(map(_escape_regex, part.split())) for part in title.split(WILDCARD))
    return r"[\s\S]*".join(parts)


def _escape_regex(text: str) -> str:
    return re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", text)


_PLAYWRIGHT = PlaywrightLauncher()
LAUNCHERS: tuple[_NodeLauncher, ...] = (
    VitestLauncher(),
    JestLauncher(),
    MochaLauncher(),
    _PLAYWRIGHT,
    NodeTestLauncher(),
)
