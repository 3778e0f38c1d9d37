"""A pytest project with one spec that has every guarded section, and in-process commands for it."""

from specproof import api
from specproof.project.file_digests import compute_digests, list_test_inputs
from specproof.project.run_manifest import RunManifest, write_manifest
from specproof.services.approve import ApproveOptions, approve_specs

SPEC_PATH = "specs/limit.md"
TEST_PATH = "tests/test_api.py"
APPROVAL_PATH = ".specproof/approved/specs--limit.json"
FILES = {
    ".gitignore": "__pycache__/\n.pytest_cache/\nreports/\n",
    "pytest.ini": "[pytest]\npythonpath = .\n",
    "api.py": "def get_status(request_count):\n    return 429 if request_count > 3 else 200\n",
    SPEC_PATH: """\
# Request limit

## Goal

Cap the requests of each client.

## Requirements

- REQ-1: Requests are limited.

## Out of scope

- Distributed coordination.

## Design

A fixed window, in memory.

按客户端计数。

| Setting | Value |
| --- | --- |
| Seconds | 60 |

## Acceptance criteria

- AC-1 (REQ-1): The fourth request gets 429.
- AC-2 (REQ-1): The third request gets 200. [existing]

## Plan

- [ ] Write the limiter.
""",
    TEST_PATH: """\
from api import get_status


# covers: AC-1
def test_over_limit():
    assert get_status(4) == 429


# covers: AC-2
def test_within_limit():
    assert get_status(3) == 200
""",
}


def approve_spec(repo, key="limit", **options):
    """Run `approve` with `options`, and return its outcome."""
    result = approve_specs(api.open_project(repo.root), ApproveOptions(specs=[key], **options))
    return result.summary.outcome


def list_failing_rules(repo, **options):
    """Return the rule of each error and warning of `check` with `options`."""
    result = api.check_project(api.open_project(repo.root), api.CheckOptions(**options))
    return sorted(finding.rule for finding in result.findings if finding.severity != "note")


def write_report(repo, **outcomes):
    """Write a report with "pass" or "fail" for each test name, and return the `junit` option."""
    results = {"pass": "", "fail": '<failure message="assert 200 == 429"/>'}
    cases = "".join(
        f'<testcase classname="tests.{"test_ban" if name == "test_ban" else "test_api"}" '
        f'name="{name}">{results[outcome]}</testcase>'
        for name, outcome in outcomes.items()
    )
    repo.write_files({"reports/junit.xml": f"<testsuite>{cases}</testsuite>"})
    return ["reports"]


def record_passing_run(repo, stage="green"):
    """Write the manifest of a `run` that passed on the present files, without starting a runner."""
    tree = api.open_project(repo.root).tree
    manifest = RunManifest(
        specproof_run=1,
        stage=stage,
        passed=True,
        specs={"limit": SPEC_PATH},
        files=compute_digests(tree, list_test_inputs(tree)),
    )
    write_manifest(tree, manifest)
