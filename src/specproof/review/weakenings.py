"""Converts assertion changes to findings: one for each test and rule, or one for a shared cause.

A finding's subject, path and `source_change` identify it in stored acceptances: keep them stable.
"""

import hashlib
import textwrap
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from specproof.model.findings import Finding, Severity
from specproof.review.assertion_index import get_conditional_key
from specproof.review.quoting import format_value
from specproof.review.support_definitions import format_decorators
from specproof.review.violations import Violation, WeakeningKind
from specproof.symbolic import terms
from specproof.symbolic.operations import TermOp
from specproof.symbolic.printer import format_before_after, format_term, quote_code
from specproof.symbolic.summary import Assertion
from specproof.symbolic.symbolic_test import SymbolicTest
from specproof.symbolic.terms import NULL, Term
from specproof.text.diff import format_diff
from specproof.text.formatting import format_count, truncate_text

MAX_TEST_NAME_LENGTH = 70
_MAX_SEPARATE_FINDINGS = 10
"""If more tests than this share a cause, they are reported in one finding."""
_ALWAYS_MERGED_KINDS = ("excluded-test", "changed-setup")
INTENDED_CHANGE_HINT = "Confirm that the change of the production code is intended."
_DEFAULT_HINT = "Restore the assertion and fix the code."
_HINTS: frozendict[WeakeningKind, str] = frozendict(
    {
        "changed-setup": "Read the test's diff to confirm that it still covers the same case.",
        "changed-subject": "Keep the old assertion, and add the new one to it.",
        "dropped-row": "Restore the row and fix the code.",
        "disabled-test": "Enable the test again and fix the code.",
        "deleted-test": "Restore the test, under a name that the runner collects.",
        "excluded-test": "Let the runner collect the test again.",
        "mocked-subject": "Remove the mock, or move it to a new test.",
    }
)


class AssertionChange(NamedTuple):
    """One way in which a new test may detect less than the old one."""

    kind: WeakeningKind
    message: str
    """The finding's message, without the test name that starts it."""
    old: Assertion | None = None
    new: Assertion | None = None
    cause_text: str = ""
    """The added condition, stub or setting that causes the change."""
    cause_value: Term = NULL
    """What `cause_text` evaluates to."""
    severity: Severity | None = None
    """A lower severity than the rule's, if the production change explains this one."""
    cause: str = ""
    """A phrase for the edit behind it, if other tests may share that edit."""
    edited: Assertion | None = None
    """The assertion that `old` was edited to, if the two are too different to be compared."""
    values: tuple[str, str] | None = None
    """The old and the new value, if the assertion's source text is unchanged."""


class ChangedTest(NamedTuple):
    old_test: SymbolicTest
    new_test: SymbolicTest | None
    changes: list[AssertionChange]


def build_weakenings(changed_tests: Iterable[ChangedTest]) -> Iterator[Violation]:
    tests_by_cause: dict[Hashable, dict[str, ChangedTest]] = defaultdict(dict)
    for changed_test in changed_tests:
        old_test = changed_test.old_test
        for changes in _group_by_kind(changed_test.changes):
            tests_by_id = tests_by_cause[_get_cause_key(old_test, changes)]
            # Parameter sets that are declared as separate tests share an id.
            merged_test = tests_by_id.setdefault(old_test.id, changed_test._replace(changes=[]))
            merged_test.changes.extend(changes)
    for tests_by_id in tests_by_cause.values():
        tests = list(tests_by_id.values())
        if tests[0].changes[0].kind in _ALWAYS_MERGED_KINDS or len(tests) > _MAX_SEPARATE_FINDINGS:
            yield _build_weakening(*tests)
        else:
            yield from map(_build_weakening, tests)


def _group_by_kind(changes: list[AssertionChange]) -> Iterable[list[AssertionChange]]:
    """Group one test's `changes` by kind. The warning `changed-setup` yields to any error."""
    changes_by_kind = defaultdict(list)
    edits = {(old.node, new.node) for _, _, old, new, *_ in changes if old and new}
    for change in changes:
        # Another part of the same statement already shows this edit.
        if not (change.old and change.edited and (change.old.node, change.edited.node) in edits):
            changes_by_kind[change.kind].append(change)
    if any(change.kind != "changed-setup" and not change.severity for change in changes):
        changes_by_kind.pop("changed-setup", None)
    return changes_by_kind.values()


def _get_cause_key(old_test: SymbolicTest, changes: list[AssertionChange]) -> Hashable:
    """Return a key that is equal for tests of one file whose `changes` are on the same lines."""
    kind = changes[0].kind
    if kind == "deleted-test":
        return kind, old_test.path, old_test.id
    locations = frozenset((old.path, old.node.line) for change in changes if (old := change.old))
    return kind, old_test.path, locations, changes[0].cause_text, _get_severity(changes)


def _build_weakening(*tests: ChangedTest) -> Violation:
    changed_test, other_test_ids = tests[0], [other.old_test.id for other in tests[1:]]
    old_test, new_test, changes = changed_test
    severity, test = _get_severity(changes), new_test or old_test
    first_change = next(change for change in changes if change.severity == severity)
    distinct_changes = {
        (change.message, change.old and change.old.node): change for change in changes
    }.values()
    message = f"{truncate_text(test.names[-1], MAX_TEST_NAME_LENGTH)} {first_change.message}"
    if len(distinct_changes) > 1 and first_change.kind != "deleted-test":
        message += f", and {len(distinct_changes) - 1} more like it"
    if other_test_ids:
        message += f" (and {format_count(len(other_test_ids), 'other test')})"
    other_test_lines = [f"also:   {test_id}" for test_id in other_test_ids]
    details = [_format_detail(change, old_test) for change in distinct_changes]
    if any(map(_has_hidden_difference, distinct_changes)):
        details += filter(None, [format_diff(old_test.node.display_text, test.node.display_text)])
    source_changes = map(_format_source_change, distinct_changes)
    new = first_change.new or first_change.edited
    finding = Finding(
        message,
        test.path,
        new.node.line if new and new.path == test.path and new.node.syntax else test.node.line,
        INTENDED_CHANGE_HINT if severity else _HINTS.get(first_change.kind, _DEFAULT_HINT),
        old_test.path if other_test_ids else old_test.id,
        "\n".join([*dict.fromkeys(details), *other_test_lines]),
        severity=severity,
        cause=first_change.cause or _describe_shared_cause(first_change, test, old_test),
        source_change="\n".join([*dict.fromkeys(source_changes), *other_test_lines]),
        value_digest=_compute_value_digest(tests),
    )
    return Violation(first_change.kind, finding)


def _get_severity(changes: list[AssertionChange]) -> Severity | None:
    """Return the lowered severity of `changes`, or None if any of them has the rule's own."""
    return changes[0].severity if all(change.severity for change in changes) else None


def _describe_shared_cause(
    change: AssertionChange, test: SymbolicTest, old_test: SymbolicTest
) -> str:
    """Describe the edit behind `change` if it is outside the test: a helper, base or constant."""
    old = change.old
    if (
        change.cause_text
        and change.cause_text not in format_decorators(test.node) + test.source_text
    ):
        return f"{quote_code(change.cause_text)} was added"
    if old and (old.path != old_test.path or old.node.source_text not in old_test.source_text):
        return f"the shared test code at {old.path}:{old.node.line} changed"
    if change.values and test.source_text == old_test.source_text:
        return f"{quote_code(change.values[0])} became {quote_code(change.values[1])}"
    return ""


def _has_hidden_difference(change: AssertionChange) -> bool:
    """Return whether only the test's diff can show `change`, as the assertion reads the same."""
    old, new = change.old, change.new
    if not (old and new) or change.values or change.cause_text:
        return False
    return _format_source(old) == _format_source(new)


def _format_detail(change: AssertionChange, old_test: SymbolicTest) -> str:
    """Format the old and the new source text, and what differs if the text is unchanged."""
    old, new = change.old, change.new or change.edited
    old_lines = [_format_source(old)] if old else []
    new_lines = [_format_source(new)] if new else []
    if change.values:
        old_lines.append(f"with {change.values[0]}")
        new_lines.append(f"with {change.values[1]}")
    elif _has_hidden_difference(change):
        return format_before_after("", "\n".join(new_lines))
    elif old and change.kind == "dropped-row":
        row = old_test.parameter_set if old.parameter_set.value is NULL else old.parameter_set.value
        old_lines.append(f"with {format_value(row, old_test.module.traits)}")
    if change.cause_text:
        new_lines.insert(0, change.cause_text)
    return format_before_after("\n".join(old_lines), "\n".join(new_lines))


def _format_source_change(change: AssertionChange) -> str:
    """Format `change` as the acceptances of version 0.1.0 store it. It is never displayed."""
    old, new = change.old, change.new
    old_lines = [_format_source(old)] if old else []
    new_lines = [_format_source(new)] if new else []
    if old and new and old_lines == new_lines and old.predicate is not new.predicate:
        parts = terms.iter_subterms(new.predicate)
        fields = [(part.op.value, part.text) for part in parts if part.op is not TermOp.TRUNCATED]
        old_lines.append("that is, ")
        new_lines.append(f"that is, ({_hash_value(fields)[:6]})")
    elif old and change.kind == "dropped-row":
        old_lines.append(f"that is, {format_term(old.predicate)}")
    if change.cause_text:
        new_lines.insert(0, change.cause_text)
    return format_before_after("\n".join(old_lines), "\n".join(new_lines))


def _format_source(assertion: Assertion) -> str:
    first_line, _, other_lines = assertion.node.display_text.partition("\n")
    return "\n".join([first_line, *textwrap.dedent(other_lines).splitlines()])


def _compute_value_digest(tests: Sequence[ChangedTest]) -> str:
    """Return a digest of what the changes of `tests` assert, with every constant evaluated."""
    digests = set()
    for change in (*test.changes for test in tests):
        new = change.new or change.edited
        values = (change.cause_value, *(get_conditional_key(new) if new else ()))
        digests.add(tuple(map(_compute_term_digest, values)))
    return _hash_value(sorted(digests))


@terms.cache_terms
def _compute_term_digest(value: Term) -> str:
    # A truncated term is numbered in the order of evaluation, which other edits change.
    text = "" if value.op is TermOp.TRUNCATED else value.text
    return _hash_value((value.op.value, text, *map(_compute_term_digest, value.args)))


def _hash_value(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
