"""Explicit and inferred links, and the `unconfirmed` status."""

import json

import pytest

from specproof.project.project import Project
from specproof.services.trace import build_matrix

from support.repository import make_spec

SPEC = {"specs/a.md": make_spec("AC-1: The status is 200.", "AC-2: The status is 429.")}
MENTION = """
    import a


    # covers: AC-1
    def test_a():
        # The count stays within the quota, otherwise AC-2 applies.
        assert a.status == 200
"""


def get_statuses(repo):
    [spec] = build_matrix(Project.open(repo.root)).specs
    return [criterion.status for criterion in spec.criteria]


def list_rules(repo, *args):
    return [finding["rule"] for finding in repo.get_findings("check", *args)]


# covers: tags#AC-7
@pytest.mark.parametrize(
    ("comment", "expected"),
    [
        ("AC-2: over the limit", "linked"),
        ("Over the limit (AC-1, AC-2).", "linked"),
        ("T012 [P] Test AC-2 rejects the request", "linked"),
        ("验证AC-2的行为", "linked"),
        ("Over the limit.\n# AC-2 is the rule", "linked"),
        ("It is fine, otherwise AC-2 applies", "unconfirmed"),
        ("It is fine, otherwise\n# AC-2 applies", "unconfirmed"),
        ("It is fine while AC-2\n# does the rest", "unconfirmed"),
        ("The rest is as in AC-2.", "unconfirmed"),
        ("See AC-2", "unconfirmed"),
        ("次数未超限，否则适用AC-2的规则", "unconfirmed"),
    ],
)
def test_position_of_id_in_comment_decides_status(repo, comment, expected):
    repo.write_files({**SPEC, "test_a.py": f"import a\n\n# {comment}\ndef test_a():\n  assert a\n"})
    assert get_statuses(repo)[1] == expected


# covers: tags#AC-7
@pytest.mark.parametrize(
    "template",
    [
        '"""{}"""\nimport a\ndef test_a():\n    assert a\n',
        'import a\nclass TestA:\n    """{}"""\n    def test_a(self):\n        assert a\n',
        "import a\n\n# ---- {} ----\n\ndef test_a():\n    assert a\n",
    ],
)
@pytest.mark.parametrize(
    ("text", "expected"), [("AC-2", "unconfirmed"), ("Verifies: AC-2", "linked")]
)
def test_group_comment_requires_keyword(repo, template, text, expected):
    repo.write_files({**SPEC, "test_a.py": template.format(text)})
    assert get_statuses(repo) == ["untested", expected]


# covers: tags#AC-8
@pytest.mark.parametrize(("result", "expected"), [("", "unconfirmed"), ("<failure/>", "failed")])
def test_inferred_link_never_passes(repo, result, expected):
    repo.write_files({**SPEC, "test_a.py": MENTION})
    case = f'<testcase classname="test_a" name="test_a">{result}</testcase>'
    repo.write_files({"junit.xml": f"<testsuite>{case}</testsuite>"})
    assert repo.get_statuses("--junit", "junit.xml")["AC-2"] == expected
    assert "inferred-criterion" in list_rules(repo, "--junit", "junit.xml", "--stage", "red")


# covers: tags#AC-8
@pytest.mark.parametrize("report_format", ["terminal", "markdown", "csv", "html"])
def test_report_shows_unconfirmed_status(repo, report_format):
    repo.write_files({**SPEC, "test_a.py": MENTION})
    result = repo.run_specproof("report", "--format", report_format, expected_exit_code=0)
    assert "unconfirmed" in result.stdout


# covers: tags#AC-8
@pytest.mark.parametrize("rule", ["inferred-criterion", "untested-criterion"])
def test_baseline_accepts_unconfirmed_criterion(repo, rule):
    baseline = json.dumps({"format": 1, "gaps": {rule: ["a#AC-2"]}})
    repo.write_files({**SPEC, "test_a.py": MENTION, "gaps.json": baseline})
    assert repo.run_specproof("check").returncode == 1
    assert repo.run_specproof("check", "--strict", "--baseline", "gaps.json").returncode == 0


# covers: tags#AC-9
@pytest.mark.parametrize("summary", ["Limits, AC-1 ~ AC-2.", "Validates: AC-1, AC-2"])
def test_class_comment_yields_to_tag_of_test(repo, summary):
    source = f"""
        /** {summary} */
        class LimitTest {{
            @Test @DisplayName("AC-1: allowed") void allows() {{ assertTrue(a); }}
            @Test @Disabled @DisplayName("AC-2: refused") void refuses() {{ assertTrue(a); }}
        }}
    """
    repo.write_files({**SPEC, "LimitTest.java": source})
    assert get_statuses(repo) == ["linked", "skipped"]


# covers: tags#AC-9
def test_plain_banner_ends_at_decorated_banner(repo):
    source = """
        import a

        # AC-1: allowed

        def test_a():
            assert a

        # --- Receipts ---

        def test_b():
            assert a
    """
    repo.write_files({**SPEC, "test_a.py": source})
    assert repo.get_matrix()["specs"][0]["criteria"][0]["tests"] == ["test_a.py::test_a"]


# covers: tags#AC-10
def test_approved_links_survive_stricter_linking(repo):
    source = '''
        import a


        class TestA:
            """covers: AC-2"""

            # covers: AC-1
            def test_a(self):
                assert a.get_status(3) == 200
    '''
    repo.write_files({**SPEC, "test_a.py": source})
    repo.run_specproof("approve", "a", expected_exit_code=0)
    repo.replace_text("test_a.py", "covers: AC-2", "The AC-2 rule.")
    assert get_statuses(repo) == ["linked", "linked"]
    repo.run_specproof("check", expected_exit_code=0)


# covers: tags#AC-11
@pytest.mark.parametrize(
    ("docstring", "test_count", "expected"),
    [
        ("Validates: AC-1, AC-2", 3, "linked"),
        ("Validates: AC-1, AC-2", 4, "unconfirmed"),
        ("Validates: AC-2", 4, "linked"),
        ("covers: AC-1, AC-2", 4, "linked"),
    ],
)
def test_list_over_many_tests_is_summary(repo, docstring, test_count, expected):
    tests = "".join(f"def test_{index}():\n    assert a\n" for index in range(test_count))
    repo.write_files({**SPEC, "test_a.py": f'"""{docstring}"""\nimport a\n{tests}'})
    assert get_statuses(repo)[1] == expected
