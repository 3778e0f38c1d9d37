"""Runner detection, and the commands that write a JUnit report."""

import pytest

from specproof.languages import registry
from specproof.runners.catalog import detect_runners

from support.memory_tree import MemoryTree


# covers: workflow#AC-1
@pytest.mark.parametrize(
    ("files", "expected_command"),
    [
        ({"pom.xml": ""}, "mvn test"),
        ({"build.gradle.kts": ""}, "gradle test"),
        (
            {"package.json": '{"jest": {}}'},
            "JEST_JUNIT_OUTPUT_FILE=reports/jest.xml npx jest --reporters=jest-junit",
        ),
        (
            {"package.json": '{"scripts": {"test": "vitest --outputFile.junit=out/unit.xml"}}'},
            "npx vitest run --reporter=junit --outputFile=out/unit.xml",
        ),
        ({"Gemfile": "gem 'rspec'"}, "rspec --format RspecJunitFormatter --out reports/rspec.xml"),
        ({"composer.json": '"phpunit/phpunit"'}, "phpunit --log-junit reports/php.xml"),
    ],
)
def test_detect_runners_with_marker_file_builds_command(files, expected_command):
    runners = detect_runners(MemoryTree(files), [], registry)
    assert [runner.command_line for runner in runners] == [expected_command]
