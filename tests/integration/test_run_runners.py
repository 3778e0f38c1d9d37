"""`specproof run` with each real runner."""

import json
import shutil
from pathlib import Path

import pytest

from support.debian import prepare_offline_maven, require_debian_file
from support.repository import PROJECT_ROOT, require_program
from support.run_projects import RUN_PROJECTS, commit_base, run_for_findings, write_run_project

pytestmark = pytest.mark.integration

UNTAGGED_FAILS = {"UNTAGGED_FAILS": "1"}
GRADLE_BUILD = """
    plugins { id 'java' }
    dependencies {
        testImplementation fileTree('/usr/share/java') {
            include 'junit-jupiter-*', 'junit-platform-*', 'opentest4j*', 'apiguardian*'
            include 'open-test-*'
        }
    }
    test { useJUnitPlatform() }
"""


def get_node_modules():
    parents = Path(require_program("vitest")).resolve().parents
    return next(parent for parent in parents if parent.name == "node_modules")


def set_up_project(repo, name):
    """Write the project `name` with its dependencies, and return its production file."""
    production = write_run_project(repo, "maven" if name == "gradle" else name)
    if (repo.root / "package.json").exists():
        (repo.root / "node_modules").symlink_to(get_node_modules())
    elif name == "maven":
        options = "\n".join(prepare_offline_maven(repo))
        shutil.copy(PROJECT_ROOT / "examples/rate-limit-java/pom.xml", repo.root)
        repo.write_files(
            {".mvn/maven.config": options, ".mvn/jvm.config": "-XX:TieredStopAtLevel=1"}
        )
    elif name == "gradle":
        require_program("gradle")
        require_debian_file("java/junit-jupiter-engine.jar")
        properties = "org.gradle.daemon=false\norg.gradle.jvmargs=-XX:TieredStopAtLevel=1\n"
        repo.write_files({"build.gradle": GRADLE_BUILD, "gradle.properties": properties})
    else:
        require_program(name)
    return production


# covers: running#AC-1, running#AC-7
@pytest.mark.parametrize("name", RUN_PROJECTS)
def test_failures_are_attributed_to_their_tests(repo, name):
    repo.replace_text(set_up_project(repo, name), "429", "503")
    findings = run_for_findings(repo, expected_exit_code=1, env=UNTAGGED_FAILS)
    assert ("failed-criterion", "limit#AC-1") in findings
    assert sorted(rule for rule, _ in findings) == [
        "failed-criterion",
        "failed-test",
        "orphan-test",
    ]
    assert repo.get_statuses("--junit", ".specproof/run") == {"AC-1": "failed", "AC-2": "passed"}


# covers: running#AC-1, running#AC-5
@pytest.mark.parametrize("name", [*(name for name in RUN_PROJECTS if name != "maven"), "gradle"])
def test_covers_runs_only_linked_tests(repo, name):
    set_up_project(repo, name)
    result = repo.run_specproof("run", "--covers", "AC-1", expected_exit_code=0, env=UNTAGGED_FAILS)
    assert "1 criterion in 1 spec: 1 passed" in result.stdout


# covers: running#AC-10
@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("maven", "getStatus", "getOther"),
        ("go", "GetStatus", "GetOther"),
        ("mocha", "", ""),
        ("playwright", "", ""),
    ],
)
def test_code_missing_at_base_counts_as_red(repo, name, old, new):
    production = set_up_project(repo, name)
    repo.replace_text("specs/limit.md", " [existing]", "")
    if old:
        commit_base(repo, production, old, new)
    else:
        repo.commit_all().run_git("rm", "--cached", production)
        repo.run_git("commit", "-qm", "Remove")
        repo.run_git("tag", "base")
    findings = run_for_findings(repo, "--stage", "red", "--base", "base", expected_exit_code=0)
    assert ("fails-before-asserting", "limit#AC-1") in findings


# covers: running#AC-11
def test_workspace_package_is_loaded_from_the_copy(repo):
    write_run_project(repo, "node", "app/")
    (repo.root / "lib").mkdir()
    (repo.root / "app/api.mjs").rename(repo.root / "lib/api.mjs")
    repo.write_files({"lib/package.json": '{"name": "@shop/lib", "exports": "./api.mjs"}'})
    repo.replace_text("app/api.test.mjs", "./api.mjs", "@shop/lib")
    (repo.root / "node_modules/@shop").mkdir(parents=True)
    (repo.root / "node_modules/@shop/lib").symlink_to(repo.root / "lib")
    commit_base(repo, "lib/api.mjs", "429", "200")
    findings = run_for_findings(repo, "--stage", "red", "--base", "base", expected_exit_code=0)
    assert ("fails-as-expected", "limit#AC-1") in findings


# covers: running#AC-2
def test_each_package_of_a_monorepo_runs_in_its_directory(repo):
    for name, directory in (("pytest", "a/"), ("pytest", "b/"), ("go", "svc/"), ("mocha", "web/")):
        write_run_project(repo, name, directory)
    (repo.root / "node_modules").symlink_to(get_node_modules())
    repo.write_files(
        {
            **dict.fromkeys(("a/pyproject.toml", "b/pytest.ini", "examples/app/pytest.ini"), ""),
            "examples/app/test_app.py": "import absent\n\ndef test_app():\n    assert absent.run()",
        }
    )
    repo.replace_text("b/api.py", "429", "503")
    result = repo.run_specproof("run", expected_exit_code=1)
    assert "No runner was started for examples/app/test_app.py" in result.stdout
    commands = json.loads(repo.read_file(".specproof/run/manifest.json"))["commands"]
    assert [(item["runner"], item["directory"], item["exit_code"]) for item in commands] == [
        ("pytest", "a", 0),
        ("pytest", "b", 1),
        ("go test", "svc", 0),
        ("Mocha", "web", 0),
    ]
    tests = repo.get_matrix("--junit", ".specproof/run")["tests"]
    failed_ids = [test["id"] for test in tests if test["outcome"] == "failed"]
    assert failed_ids == ["b/tests/test_api.py::test_over_limit"]


# covers: running#AC-2
def test_build_step_of_the_test_script_runs_first(repo):
    production = write_run_project(repo, "node")
    scripts = {"pretest": "node copy.mjs build", "test": "node --test 'api.test.mjs'"}
    repo.write_files(
        {
            "package.json": json.dumps({"scripts": scripts}),
            "copy.mjs": 'import fs from "node:fs"; fs.cpSync("api.mjs", "build/api.mjs");',
            "build/api.mjs": repo.read_file(production),
        }
    )
    repo.replace_text("api.test.mjs", "./api.mjs", "./build/api.mjs")
    repo.replace_text(production, "429", "503")
    assert ("failed-criterion", "limit#AC-1") in run_for_findings(repo, expected_exit_code=1)


# covers: running#AC-4
@pytest.mark.parametrize("script", ["vitest run", "node --test api.test.mjs"])
def test_package_script_after_separator_gains_report_options(repo, script):
    set_up_project(repo, script.split()[0])
    repo.write_files({"package.json": json.dumps({"type": "module", "scripts": {"test": script}})})
    result = repo.run_specproof("run", "--", "npm", "test", expected_exit_code=0)
    assert "2 passed" in result.stdout


# covers: running#AC-6
@pytest.mark.parametrize(
    ("lock_file", "command"),
    [("package-lock.json", "npm install --save-dev"), ("pnpm-lock.yaml", "pnpm add -D")],
)
def test_missing_reporter_gives_install_command(repo, lock_file, command):
    write_run_project(repo, "jest")
    repo.write_files({lock_file: ""})
    result = repo.run_specproof("run", expected_exit_code=2, env={"PATH": "/usr/bin:/bin"})
    assert f"`{command} jest-junit`" in result.stderr


# covers: running#AC-7
def test_go_test_that_exits_the_process_fails(repo):
    production = set_up_project(repo, "go")
    repo.replace_text(production, "return 200", "syscall.Exit(3)\n\treturn 200")
    repo.replace_text(production, "package api", 'package api\n\nimport "syscall"')
    assert ("failed-criterion", "limit#AC-2") in run_for_findings(repo, expected_exit_code=1)
