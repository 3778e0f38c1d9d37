"""Maven, Gradle and TestNG."""

import re
from collections.abc import Sequence
from typing import override

from specproof.runners.base import RunnerCommand, TestRunner
from specproof.runners.scaffold_template import (
    ScaffoldTemplate,
    find_declared_package,
    format_camel_case,
)
lazy from specproof.languages.jvm import runner_config
lazy from specproof.project.tree import FileTree
lazy from specproof.runners.arguments import Arguments
lazy from specproof.runners.filters import Filter, TestFilterSet
lazy from specproof.symbolic.interpreter.module_loader import ModuleLoader

_BUILD_FILES = ("pom.xml", "build.gradle", "build.gradle.kts")
_UTF8_DECLARATION_PATTERN = rb"(?i)(?:sourceEncoding|<encoding|\.encoding)\W{1,5}UTF-?8"


class JUnit5Scaffold(ScaffoldTemplate):
    name = "junit5"
    template_name = "junit5.java.jinja"
    file_name_pattern = r"(?!Test\.)[A-Z]\w*\.java"
    file_name_format = "{camel}Test.java"
    example_path = "src/test/java/shop/RateLimitTest.java"

    @override
    def format_test_name(self, words: Sequence[str]) -> str:
        # javac reads ASCII identically in every source encoding.
        name = format_camel_case([word for word in words if word.isascii()])
        return f"test{name}" if re.search("[A-Za-z]", name) else "testCriterion"

    @override
    def get_package_name(self, tree: FileTree, directory: str) -> str:
        match = re.search(r"(?:^|/)src/\w+/java/([\w/]+)$", directory)
        conventional_name = match[1].replace("/", ".") if match else ""
        return find_declared_package(tree, directory, ".java") or conventional_name

    @override
    def requires_ascii_source(self, tree: FileTree) -> bool:
        # Unless the build sets an encoding, javac before 18 uses the platform's.
        paths = filter(tree.has_path, _BUILD_FILES)
        return not any(
            re.search(_UTF8_DECLARATION_PATTERN, tree.read_bytes(path)) for path in paths
        )


class _JvmRunner(TestRunner["ModuleLoader"]):
    test_group = "java"
    scaffold = JUnit5Scaffold()

    @override
    def find_naming_violations(self, loader: ModuleLoader, path: str) -> list[str]:
        return ["directory"] if "src/main/" in path or "/resources/" in path else []


class MavenRunner(_JvmRunner):
    name = "Maven"
    marker_file_prefix = "pom.xml"
    default_report_path = "**/target/surefire-reports"
    command_pattern = r"mvnw?"
    config_file_pattern = r"pom\.xml|\.mvn/maven\.config"

    @override
    def build_command(self, report_path: str) -> RunnerCommand:
        return RunnerCommand(("mvn", "test"))

    @override
    def parse_arguments(self, arguments: Arguments) -> list[Filter]:
        return runner_config.parse_maven_arguments(arguments)

    @override
    def parse_config(self, loader: ModuleLoader, path: str) -> list[TestFilterSet]:
        if path.endswith("maven.config"):
            filters = self.parse_arguments(Arguments(loader.read_text(path).split()))
            return [TestFilterSet(self.test_group, (tuple(filters),))]
        invocations = runner_config.parse_pom(loader, path)
        return [TestFilterSet(self.test_group, invocations)] if invocations else []


class GradleRunner(_JvmRunner):
    name = "Gradle"
    marker_file_prefix = "build.gradle"
    default_report_path = "**/build/test-results"
    command_pattern = r"gradlew?"
    config_file_pattern = r"build\.gradle(\.kts)?"

    @override
    def build_command(self, report_path: str) -> RunnerCommand:
        return RunnerCommand(("gradle", "test"))

    @override
    def parse_arguments(self, arguments: Arguments) -> list[Filter]:
        return runner_config.parse_gradle_arguments(arguments)

    @override
    def parse_config(self, loader: ModuleLoader, path: str) -> list[TestFilterSet]:
        invocations = runner_config.parse_gradle_script(loader.read_text(path))
        return [TestFilterSet(self.test_group, invocations)]


class TestNGRunner(_JvmRunner):
    name = "TestNG"
    config_file_pattern = r"testng[\w-]*\.xml"

    @override
    def parse_config(self, loader: ModuleLoader, path: str) -> list[TestFilterSet]:
        # A project has many suite files, so each counts as a command, not as a global setting.
        invocations = runner_config.parse_testng_suite(loader, path)
        return [TestFilterSet(self.test_group, invocations, is_command=True)] if invocations else []


RUNNERS = (MavenRunner(), GradleRunner(), TestNGRunner())
