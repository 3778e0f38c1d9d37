"""Signals, concurrent commands and unusual process environments."""

import json
import multiprocessing
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from specproof import api
from specproof.project import loader, process_pool
from specproof.services.approve import ApproveOptions, approve_specs

from support.repository import TEST_ENVIRONMENT, make_spec
from support.sample_project import PASSING_FILES, SAMPLE_FILES

BLOCKED_POOL_SCRIPT = """
import os, signal
from specproof.project.process_pool import map_in_pool

def block_worker(job):
    os.write(1, b"started\\n")
    signal.pause()

map_in_pool(block_worker, [1, 2], "")
"""
POLYGLOT_FILES = PASSING_FILES | {
    "specproof.toml": 'cover = "criteria"',
    "pytest.ini": "[pytest]\npython_files = test_*.py",
    "src/test/java/Case.java": "@Test @interface Case {}",
    "src/test/java/ATest.java": "class ATest { /* covers: AC-1 */ @Case void a() { f(); } }",
    "a_test.go": "package a\n// covers: AC-1\nfunc TestA(t *testing.T) { t.Fail() }",
    "a.go": "package a",
    "a.test.ts": 'it("AC-1", () => expect(f()).toBe(1));',
    "a.ts": "export const f = () => 1;",
}


# covers: input#AC-9
def test_workers_exit_when_parent_is_terminated():
    command = [sys.executable, "-c", BLOCKED_POOL_SCRIPT]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=TEST_ENVIRONMENT) as process:
        assert process.stdout.readline() == b"started\n"
        process.terminate()
        # A surviving worker would hold the pipe open.
        assert process.communicate(timeout=60)[0] in (b"", b"started\n")


# covers: input#AC-9
def test_every_parser_is_picklable(repo, monkeypatch):
    run_job, parser_names = loader._run_job, set()

    def run_pickled_job(tree, parser, job):
        parser_names.add(parser.name)
        return run_job(*pickle.loads(pickle.dumps((tree, parser))), job)

    monkeypatch.setattr(loader, "_run_job", run_pickled_job)
    repo.write_files(POLYGLOT_FILES).commit_all("base")
    approve_specs(api.open_project(repo.root, use_cache=False), ApproveOptions(specs=["limit"]))
    repo.commit_all().replace_text("tests/test_a.py", "assert app", "assert app.x")
    project = api.open_project(repo.root, use_cache=False)
    api.check_project(project, api.CheckOptions(junit=["reports"], assertions=True))
    api.review_change(project, "base")
    assert parser_names >= {"settings", "specs", "tests", "reports", "approval", "annotations"}


# covers: input#AC-9
@pytest.mark.parametrize("start_method", ["spawn", "forkserver"])
def test_pool_gives_same_matrix_under_start_method(repo, monkeypatch, start_method):
    def list_test_ids():
        matrix = api.build_matrix(api.open_project(repo.root, use_cache=False))
        return [test.id for test in matrix.tests]

    repo.write_files(POLYGLOT_FILES)
    expected_ids, context = list_test_ids(), multiprocessing.get_context(start_method)
    monkeypatch.setattr(process_pool.multiprocessing, "get_context", lambda _: context)
    monkeypatch.setattr(loader, "MIN_BYTES_FOR_PROCESS_POOL", 300)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 2)
    assert list_test_ids() == expected_ids


# covers: input#AC-10
def test_concurrent_approvals_keep_every_event(repo):
    def approve_spec(number):
        arguments = ("approve", "limit", "--reason", f"Reason {number}")
        return repo.run_specproof(*arguments, expected_exit_code=0)

    repo.write_files(SAMPLE_FILES)
    with ThreadPoolExecutor(4) as executor:
        list(executor.map(approve_spec, range(4)))
    history = json.loads(repo.read_file(".specproof/approved/specs--limit.json"))["history"]
    assert sorted(event["reason"] for event in history) == [f"Reason {n}" for n in range(4)]


# covers: input#AC-11
@pytest.mark.parametrize(
    "script",
    [
        "specproof check >&- <&-",
        "specproof check -o out.json 2>&-",
        "LC_ALL=C PYTHONUTF8=0 PYTHONCOERCECLOCALE=0 specproof check 限额",
    ],
)
def test_check_in_unusual_environment_exits_1(repo, script):
    repo.write_files({"规格/限额.md": make_spec("AC-1: 一。")})
    result = repo.run_command("bash", "-c", script)
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)


# covers: input#AC-11
def test_git_hook_variables_do_not_disable_gitignore(repo, monkeypatch):
    repo.write_files({".gitignore": "build/", "api/specproof.toml": "", "api/build/a.md": ""})
    monkeypatch.setenv("GIT_DIR", str(repo.root / ".git"))
    assert api.open_project(repo.root / "api").tree.paths == ["specproof.toml"]


# covers: input#AC-11
def test_review_names_non_utf8_path_in_every_format(repo):
    spec = make_spec("AC-1: One.") + "\n## Out of scope\n\n- Anything in `assets/**`.\n"
    repo.write_files({"specs/a.md": spec}).commit_all("base")
    repo.write_files({os.fsdecode(b"assets/caf\xe9.csv"): "1"})
    names = [f"../out.{suffix}" for suffix in ("txt", "json", "sarif", "xml", "md")]
    options = [*("-o", name) for name in names]
    repo.run_specproof("review", "a", "--base", "base", *options, expected_exit_code=1)
    assert [name for name in names if "assets/caf" not in repo.read_file(name)] == []
