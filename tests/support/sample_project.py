"""A project of three criteria, each with one test, and reports for it."""

from support.repository import make_spec

_RESULTS = {
    "pass": "",
    "fail": '<failure message="assert 200 == 429"/>',
    "error": '<error message="fixture not found"/>',
    "skip": "<skipped/>",
    "flaky": '<flakyFailure message="timed out"/>',
}
_TEST = "import app\n\n\n# covers: AC-{}\ndef test_it():\n    assert app\n"
SAMPLE_FILES = {
    ".gitignore": "reports/\n",
    "specs/limit.md": make_spec(*(f"AC-{n}: Request {n} gets status 200." for n in (1, 2, 3))),
    **{f"tests/test_{name}.py": _TEST.format(n) for n, name in enumerate("abc", 1)},
}


def make_report(extra="", **outcomes):
    """`make_report(a="pass", b="fail")` has a case for the tests in test_a.py and test_b.py."""
    cases = "".join(
        f'<testcase classname="tests.test_{name}" name="test_it">{_RESULTS[outcome]}</testcase>'
        for name, outcome in outcomes.items()
    )
    return {"reports/junit.xml": f'<testsuite name="pytest">{cases}{extra}</testsuite>'}


PASSING_FILES = SAMPLE_FILES | make_report(a="pass", b="pass", c="pass")
