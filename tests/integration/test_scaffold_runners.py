"""The output of `specproof scaffold` compiles and fails under each real runner."""

import os
from pathlib import Path

import pytest

from specproof.model.sources import PLACEHOLDER

from support.debian import require_debian_file
from support.repository import make_spec, require_program

pytestmark = pytest.mark.integration

SPECIAL_CHARACTER_CRITERIA = [
    r"""AC-1: Says "hi", 'bye', \"both\", \u000a, \user and ends in \ """,
    "AC-2: Holds */ and /* and ''' and \"\"\" and ${x} and `y` and %d%s and {{ z }}\n  on 2 lines.",
    "AC-3: 超出限额返回 429，İ ﬁ ² ǰ नमस्ते 🙂 \u2028\x1b[0m\u202e.",
    "AC-4: Like AC-9 and ac_9 and AC 1, covers: AC-9 and spec: other. TODO",
    "AC-5: Main",
    "AC-6: main!",
    "AC-7: ...",
    "AC-7.1: 404",
    "AC-7a: " + "long" * 20_000,
]
CRITERION_IDS = [text.partition(":")[0] for text in SPECIAL_CHARACTER_CRITERIA]
OUTPUT_PATHS = {
    "pytest": "tests/test_limit.py",
    "junit5": "src/test/java/shop/LimitTest.java",
    "vitest": "limit.test.ts",
    "jest": "limit.test.js",
    "go": "rate-limit/limit_test.go",
}


def write_and_verify_scaffold(repo, framework):
    """Scaffold for `framework`, and verify that each gap gets one placeholder that links it."""
    criteria = [
        *SPECIAL_CHARACTER_CRITERIA,
        "AC-8: No test. [waived: by decision]",
        "AC-9: Has a test.",
    ]
    existing = "# covers: limit#AC-9\ndef test_it():\n    assert run() == 1\n"
    repo.write_files(
        {"specs/limit.md": make_spec(*criteria).encode(), "test_existing.py": existing}
    )
    repo.run_specproof(
        "scaffold",
        "limit",
        "--framework",
        framework,
        "-o",
        OUTPUT_PATHS[framework],
        expected_exit_code=0,
    )
    matrix = repo.get_matrix()
    statuses = {
        criterion["id"]: criterion["status"] for criterion in matrix["specs"][0]["criteria"]
    }
    assert statuses == {
        **dict.fromkeys(CRITERION_IDS, "untested"),
        "AC-8": "waived",
        "AC-9": "linked",
    }
    file_findings = [
        finding for finding in matrix["findings"] if finding["path"] == OUTPUT_PATHS[framework]
    ]
    assert [finding["rule"] for finding in file_findings] == ["placeholder-test"] * len(
        CRITERION_IDS
    )

    source = repo.read_file(OUTPUT_PATHS[framework])
    repo.replace_text(OUTPUT_PATHS[framework], PLACEHOLDER, "written")
    links = [criterion["tests"] for criterion in repo.get_matrix()["specs"][0]["criteria"]]
    assert [len(tests) for tests in links] == [1] * len(CRITERION_IDS) + [0, 1]
    assert len({tests[0] for tests in links if tests}) == len(CRITERION_IDS) + 1
    repo.write_files({OUTPUT_PATHS[framework]: source.encode()})


def run_failing_tests(repo, *command, **options):
    result = repo.run_command(*command, **options)
    text = result.stdout + result.stderr
    assert result.returncode == 1, text
    assert "超出限额返回 429" in text and r"\u000a, \user" in text, text
    return text


def link_node_modules(repo, program):
    modules = next(
        parent for parent in Path(program).resolve().parents if parent.name == "node_modules"
    )
    repo.write_files({"package.json": "{}"})
    (repo.root / "node_modules").symlink_to(modules)


# covers: workflow#AC-3
class TestRealRunners:
    def test_placeholders_fail_under_pytest(self, repo):
        write_and_verify_scaffold(repo, "pytest")
        assert f"{len(CRITERION_IDS)} failed" in run_failing_tests(
            repo, "pytest", "-Werror", "tests"
        )

    @pytest.mark.parametrize("encoding", ["US-ASCII", "UTF-8"])
    def test_placeholders_fail_under_junit5(self, repo, encoding):
        jars = require_debian_file("java/junit-platform-console.jar").parent
        jar_prefixes = ("junit-jupiter", "junit-platform", "opentest4j", "apiguardian", "picocli")
        path = [str(jar) for jar in jars.glob("*.jar") if jar.name.startswith(jar_prefixes)]
        classes = ("-cp", os.pathsep.join([*path, *map(str, jars.glob("open-test*")), "out"]))
        repo.write_files({"build.gradle": f"compileTestJava.options.encoding = '{encoding}'"})
        write_and_verify_scaffold(repo, "junit5")
        assert repo.read_file(OUTPUT_PATHS["junit5"]).isascii() == (encoding == "US-ASCII")
        compilation = repo.run_command(
            require_program("javac"),
            "-encoding",
            encoding,
            *classes,
            "-d",
            "out",
            OUTPUT_PATHS["junit5"],
        )
        assert compilation.returncode == 0, compilation.stderr
        launcher = ("org.junit.platform.console.ConsoleLauncher", "-c", "shop.LimitTest")
        text = run_failing_tests(
            repo, require_program("java"), *classes, *launcher, env={"LC_ALL": "C.UTF-8"}
        )
        assert f" {len(CRITERION_IDS)} tests failed" in text

    def test_placeholders_fail_under_vitest(self, repo):
        write_and_verify_scaffold(repo, "vitest")
        link_node_modules(repo, require_program("vitest"))
        text = run_failing_tests(repo, require_program("vitest"), "run", env={"NO_COLOR": "1"})
        assert f"{len(CRITERION_IDS)} failed ({len(CRITERION_IDS)})" in text

    def test_placeholders_fail_under_jest(self, repo):
        write_and_verify_scaffold(repo, "jest")
        link_node_modules(repo, require_program("jest"))
        assert f"{len(CRITERION_IDS)} failed, {len(CRITERION_IDS)} total" in run_failing_tests(
            repo, require_program("jest"), "-i"
        )

    def test_placeholders_fail_under_go_test(self, repo):
        repo.write_files(
            {
                "go.mod": "module shop\n",
                "rate-limit/limit.go": "package limiter\n",
                "rate-limit/old_test.go": """
                    package limiter

                    import "testing"

                    func TestCriterion(t *testing.T) {}
                """,
            }
        )
        write_and_verify_scaffold(repo, "go")
        assert run_failing_tests(repo, require_program("go"), "test", "./...").count(
            "--- FAIL"
        ) == len(CRITERION_IDS)
        assert repo.run_command(require_program("gofmt"), "-l", OUTPUT_PATHS["go"]).stdout == ""
