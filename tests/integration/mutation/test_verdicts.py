"""The verdicts of `specproof mutate` on one project that has a criterion for each case."""

import json

import pytest

from support.repository import Repository, make_spec

pytestmark = pytest.mark.integration

REPORT = ".specproof/run/mutation.json"
SHOP = """
import functools
from dataclasses import dataclass

RATES = {"standard": 10}
LOCKED = 423
registry = []


def require_key(handler):
    @functools.wraps(handler)
    def check_key(key):
        if key is None:
            return 401
        return handler(key)

    return check_key


@require_key
def get_orders(key):
    return 200


def get_limit_status(request_count):
    if request_count > 3:
        return 429
    return 200


def get_login_status(is_locked):
    return LOCKED if is_locked else 204


async def fetch_total(prices):
    return sum(prices) + 7


def compute_tax(amount):
    return amount * RATES["standard"] // 100


@functools.cache
def get_fee(weight):
    return weight * 5


def build_catalog():
    return {"size": 12 + 1}


@dataclass
class Job:
    last_error: str = ""
    is_failed: bool = False


def fail_job(job, error):
    job.last_error = error
    job.is_failed = True


def get_discount(is_member):
    if is_member:
        return 15
    return 0


def list_errors(rows):
    return [row for row in rows if row < 0]


def count_down(count):
    step_count = 0
    while count:
        count -= 1
        step_count += 1
    return step_count


def save_note(is_dry_run):
    if not is_dry_run:
        open("shop.py", "w").close()
    return "saved"


def register_name(name):
    registry.append(name)


def count_names():
    return len(registry) + 0
"""
HEADER = """
import asyncio, subprocess, sys
import pytest
import shop

pytest.register_assert_rewrite("deferred")

@pytest.fixture(scope="module")
def catalog():
    return shop.build_catalog()

def test_prepare_shared_state(catalog):  # covers: AC-1
    shop.get_fee(2)
    shop.register_name("a")
"""
# Name, criterion, test body, strength and part of the reason.
CASES = [
    ("closure", "No key gets 401.", "assert shop.get_orders(None) == 401", "effective", ""),
    ("async", "It adds.", "assert asyncio.run(shop.fetch_total([1])) == 8", "effective", ""),
    ("cache", "It has a fee.", "assert shop.get_fee(2) == 10", "effective", ""),
    ("fixture", "It has a size.", "assert catalog['size'] == 13", "effective", ""),
    ("constant", "Tax is 10%.", "assert shop.compute_tax(200) == 20", "effective", ""),
    ("import", "It gets 423.", "assert shop.get_login_status(1) == shop.LOCKED", "effective", ""),
    ("lazy", "It doubles.", "import deferred; assert deferred.double(3) == 6", "effective", ""),
    ("negated", "It is not 10%.", "assert shop.compute_tax(0) == 0", "effective", ""),
    ("loop", "It counts.", "assert shop.count_down(3) == 3", "effective", ""),
    ("write", "It is a dry run.", "assert shop.save_note(True) == 'saved'", "effective", ""),
    ("branch", "It gets 429.", "assert shop.get_limit_status(4) in (200, 429)", "weak", "`429`"),
    ("unnamed", "Members save.", "assert shop.get_discount(True) >= 0", "weak", "own branch"),
    ("oracle", "Tax is 10%.", "assert shop.compute_tax(9) == shop.compute_tax(9)", "weak", "`10`"),
    ("unexecuted", "It gets 423.", "assert shop.get_login_status(0) == 204", "weak", "never exec"),
    (
        "attribute",
        "A job keeps its last error.",
        "job = shop.Job(); shop.fail_job(job, 'x'); assert job.is_failed",
        "weak",
        "`last_error` is not updated",
    ),
    ("literal", "It is true.", "assert len('ab') == 2", "unreached", "no production code"),
    (
        "empty",
        "It lists errors.",
        "for error in shop.list_errors([]):\n        assert error == 1",
        "unreached",
        "no assertion",
    ),
    ("failing", "It fails.", "assert shop.get_orders('k') == 0", "unknown", "fails on the unmod"),
    (
        "dependent",
        "It has names.",
        "assert shop.count_names() == 1",
        "unknown",
        "rest of the suite",
    ),
    (
        "subprocess",
        "It starts.",
        "assert subprocess.call([sys.executable, '-Bc', 'import shop']) == 0",
        "unknown",
        "starts a subprocess",
    ),
]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    repo = Repository(tmp_path_factory.mktemp("mutation") / "project")
    criteria, tests = ["AC-1: It prepares."], [HEADER]
    for number, (name, text, body, _, _) in enumerate(CASES, 2):
        criteria.append(f"AC-{number}: {text}")
        parameters = "catalog" if "catalog" in body else ""
        tests.append(f"# covers: AC-{number}\ndef test_{name}({parameters}):\n    {body}\n")
    files = {"shop.py": SHOP, "test_shop.py": "\n".join(tests), "pytest.ini": "[pytest]\n"}
    files["deferred.py"] = "def double(number):\n    return number * 2\n"
    repo.write_files({**files, "specs/shop.md": make_spec(*criteria)}).commit_all()
    repo.output = repo.run_specproof("mutate", "-v", expected_exit_code=1).stdout
    [spec] = repo.get_matrix("--mutations", REPORT)["specs"]
    repo.items = dict(zip((case[0] for case in CASES), spec["criteria"][1:], strict=True))
    return repo


def list_mismatches(project, strength):
    return [
        (name, item["strength"], item["strength_reason"])
        for name, _, _, expected_strength, reason in CASES
        if expected_strength == strength
        and (
            (item := project.items[name])["strength"] != strength
            or reason not in item["strength_reason"]
        )
    ]


# covers: mutation#AC-3
def test_sound_tests_are_effective(project):
    assert list_mismatches(project, "effective") == []


# covers: mutation#AC-1
def test_weak_tests_show_the_surviving_mutant(project):
    assert list_mismatches(project, "weak") == []
    diff = "- if request_count > 3:\n+ if False:"
    assert project.items["branch"]["survivors"] == [{"path": "shop.py", "line": 25, "diff": diff}]
    assert "warning[weak-criterion]" in project.output
    assert "+ if False:" in project.output


# covers: mutation#AC-2
def test_tests_without_code_or_assertion_are_unreached(project):
    assert list_mismatches(project, "unreached") == []
    assert "error[unreached-criterion]" in project.output


# covers: mutation#AC-4
def test_unobservable_tests_are_unknown(project):
    assert list_mismatches(project, "unknown") == []
    assert "warning[unknown-strength]" in project.output


# covers: mutation#AC-7
def test_endless_loop_and_write_are_stopped(project):
    mutants = json.loads(project.read_file(REPORT))["files"]["shop.py"]["mutants"]
    statuses = {(m["location"]["start"]["line"], m["replacement"]): m["status"] for m in mutants}
    lines = project.read_file("shop.py").split("\n")
    assert statuses[lines.index("        count -= 1") + 1, "pass"] == "Timeout"
    assert statuses[lines.index("    if not is_dry_run:") + 1, "True"] == "RuntimeError"
    assert project.run_git("status", "--porcelain", "--ignored") == "!! .specproof/"


# covers: mutation#AC-10
def test_matrix_lists_own_code(project):
    assert project.items["closure"]["own_code"] == [{"path": "shop.py", "line": 12, "end_line": 13}]
    output = project.run_specproof("report", "-v", "--mutations", REPORT).stdout
    assert "↳ effective" in output
    assert "↳ code: shop.py:12-13" in output
