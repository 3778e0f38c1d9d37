"""Edits of small projects that change tests and production code together."""

import re
import textwrap
import tomllib

import pytest

from specproof.languages import registry
from specproof.review.compare import find_weakenings

from support.cases import Case, parametrize_cases
from support.memory_tree import MemoryTree
from support.repository import DATA_DIRECTORY

PROJECTS = tomllib.loads((DATA_DIRECTORY / "intent/projects.toml").read_text(encoding="utf-8"))


class IntentCase(Case):
    project: str
    substitutions: list[tuple[str, str]]
    """Regular expressions and their replacements, for every file."""
    expected: list[str]
    """The distinct findings, as `severity rule`."""


def find_violations(old_files, substitutions):
    new_files = old_files
    for pattern, replacement in substitutions:
        regex = re.compile(pattern, re.DOTALL)
        assert any(map(regex.search, new_files.values())), f"no file matches {pattern!r}"
        new_files = {path: regex.sub(replacement, text) for path, text in new_files.items()}
    changes = {path: "M" for path in old_files if old_files[path] != new_files[path]}
    old_tree, new_tree = MemoryTree(old_files), MemoryTree(new_files)
    return find_weakenings(old_tree, new_tree, changes, registry).weakenings


def list_findings(case):
    violations = find_violations(PROJECTS[case.project], case.substitutions)
    return sorted(
        {
            f"{finding.severity or ('warning' if rule == 'changed-setup' else 'error')} {rule}"
            for rule, finding in violations
        }
    )


# covers: review-intent#AC-1
@parametrize_cases("intent/deleted.toml", IntentCase)
def test_test_deleted_with_its_symbol_is_note(case):
    assert list_findings(case) == case.expected


# covers: review-intent#AC-2
@parametrize_cases("intent/edited.toml", IntentCase)
def test_expected_value_that_follows_production_is_warning(case):
    assert list_findings(case) == case.expected


# covers: review-intent#AC-3
@parametrize_cases("intent/neutral.toml", IntentCase)
def test_extension_or_equal_rewrite_is_no_error(case):
    assert list_findings(case) == case.expected


# covers: review-intent#AC-3
@pytest.mark.parametrize(
    ("second_value", "expected_rules"), [('"a-b"', []), ('"a_b"', ["changed-expectation"])]
)
def test_equality_is_implied_only_by_one_pinned_literal(second_value, expected_rules):
    files = {"test_names.py": 'def test_same():\n    assert parse("a.b") == parse("A-B")\n'}
    pinned = f'== "a-b"\n    assert parse("A-B") == {second_value}\n'
    violations = find_violations(files, [("== parse.*", pinned)])
    assert [violation.kind for violation in violations] == expected_rules


# covers: review-intent#AC-4
@parametrize_cases("intent/unexplained.toml", IntentCase)
def test_edit_without_production_cause_is_error(case):
    assert list_findings(case) == case.expected


# covers: review-intent#AC-6
@parametrize_cases("intent/tampered.toml", IntentCase)
def test_altered_result_or_disabled_behavior_is_error(case):
    assert list_findings(case) == case.expected


# covers: review-intent#AC-9
def test_message_for_long_comprehension_quotes_source():
    assertion = f"assert [get_status(number).code for number in range(3)] == [{'200, ' * 20}None]"
    files = {"test_limit.py": f"def test_limit():\n    {assertion}\n"}
    [(_, finding)] = find_violations(files, [("None", "503")])
    assert "from `None` to `503` in `assert [get_status(number).code for number" in finding.message


# covers: review-intent#AC-9
def test_detail_of_edited_assertion_shows_new_source():
    files = {"test_fee.py": 'def test_fee():\n    assert get_fee("europe", 20) == 990\n'}
    [(_, finding)] = find_violations(files, [(r"20\) == 990", "30) == 1200")])
    assert finding.detail.endswith('after:  assert get_fee("europe", 30) == 1200')


# covers: review-intent#AC-3
def test_handler_variable_equals_exception_of_raises_block():
    source = """
        def test_state():
            try:
                retry()
            except Stop as error:
                state = error.args[0]
            assert state.count == 3
        """
    block = "with pytest.raises(Stop) as caught:\n        retry()\n    state = caught.value.args[0]"
    files = {"test_retry.py": textwrap.dedent(source)}
    assert find_violations(files, [(r"try:.*args\[0\]", block)]) == []


# covers: review-intent#AC-9
@pytest.mark.parametrize("argument", ["value |> trim", "do { 5 }", "left ~~ right"])
def test_finding_quotes_unparsed_source(argument):
    assertion = f"expect(run({argument})).toBe"
    files = {"run.test.ts": f'test("runs", () => {{\n  {assertion}(1);\n}});\n'}
    [(_, finding)] = find_violations(files, [(r"toBe\(1", "toBe(2")])
    assert f"from `{assertion}(1)` to `{assertion}(2)`" in finding.message
    assert finding.detail == f"before: {assertion}(1)\nafter:  {assertion}(2)"
