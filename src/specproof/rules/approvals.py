"""Rules on drift from approvals."""

import shlex
from collections.abc import Iterator
from dataclasses import replace

from specproof.approvals.spec_drift import Drift, DriftKind
from specproof.model.findings import Finding
from specproof.project.settings import Settings
from specproof.rules.registry import RuleSet
from specproof.text.diff import format_diff

RULES = RuleSet[list[Drift]]("Approvals")

_REAPPROVE_HINT = "Undo the change, or have a reviewer run `specproof approve {spec} --reason '…'`"
_MAX_NAMED = 5
_CONTENT_CHANGES = ("spec", "item", "section", "suspect", "lost-test", "test", "support")


def report_drifts(drifts: list[Drift], settings: Settings) -> list[Finding]:
    """Return the findings for `drifts`. No setting lowers a change to approved content."""
    changes = [drift for drift in drifts if drift.kind in _CONTENT_CHANGES]
    others = [drift for drift in drifts if drift.kind not in _CONTENT_CHANGES]
    defaults = replace(settings, severity={}, path_severity={})
    return [*RULES.run_rules(changes, defaults), *RULES.run_rules(others, settings)]


@RULES.rule("error")
def approved_spec_lost(drifts: list[Drift]) -> Iterator[Finding]:
    """An approved spec was deleted, renamed, archived or made a draft.

    Its criteria would leave the gate, and nothing else would say so.

        git mv specs/limits.md notes/old-limits.txt

    Restore the spec. If it was renamed, a reviewer approves it under its new name; if its work is
    over, a reviewer runs `specproof approve SPEC --close --reason '…'`.
    """
    return _iter_findings(
        drifts,
        "spec",
        "Restore it, or have a reviewer approve it under its new name "
        "or run `specproof approve {spec} --close --reason '…'`",
    )


@RULES.rule("error")
def approved_item_changed(drifts: list[Drift]) -> Iterator[Finding]:
    """An approved criterion or requirement was reworded, renumbered, marked or removed.

    Its tests were approved as evidence for the earlier text.

        - AC-2: The fourth request gets status 429.
        + AC-2: The fourth request gets status 429 or 200.

    Undo the change, or have a reviewer run `specproof approve SPEC --reason '…'`.
    """
    return _iter_findings(drifts, "item")


@RULES.rule("error")
def approved_section_changed(drifts: list[Drift]) -> Iterator[Finding]:
    """The text of a guarded section of an approved spec changed.

    The reviewer agreed to Goal, Requirements, Out of scope, Design, Acceptance criteria and Plan.
    Formatting, comments, checkbox states and other sections may change.

        - A fixed window, in memory.
        + A Redis cluster.

    Undo the change, or have a reviewer run `specproof approve SPEC --reason '…'`. Put notes in a
    section of their own.
    """
    return _iter_findings(drifts, "section")


@RULES.rule("error")
def suspect_link(drifts: list[Drift]) -> Iterator[Finding]:
    """A criterion changed, and its tests were approved against the earlier text.

    Such a test passes while the code has the earlier behaviour. This applies to a closed approval
    too. At the `red` stage it is a note once a test of the criterion fails.

        - AC-2: The fourth request gets status 429.
        + AC-2: The fourth request gets status 503.

    Update the tests, and have a reviewer run `specproof approve SPEC --reason '…'`. `--spec-only`
    does not clear it.
    """
    hint = "Update its tests, and have a reviewer run `specproof approve {spec} --reason '…'`"
    yield from _iter_findings(drifts, "suspect", hint)
    for finding in _iter_findings(drifts, "red-suspect", hint):
        finding.accepted = "its test fails at the red stage, and needs approval next"
        yield finding


@RULES.rule("warning")
def unapproved_item(drifts: list[Drift]) -> Iterator[Finding]:
    """A criterion or requirement was added to an approved spec.

    Nobody has approved it, and its tests are not guarded.

        + AC-4: Limits reset at midnight.

    Have a reviewer run `specproof approve SPEC`.
    """
    return _iter_findings(drifts, "new-item", "Have a reviewer run `specproof approve {spec}`")


@RULES.rule("error")
def approved_test_lost(drifts: list[Drift]) -> Iterator[Finding]:
    """An approved test was deleted or renamed, or no longer covers its criterion.

    Another test may have taken its tag, but nobody has approved that one.

        - # covers: AC-2
          def test_first_refused():

    Undo the change, or have a reviewer run `specproof approve SPEC --reason '…'`.
    """
    return _iter_findings(drifts, "lost-test")


@RULES.rule("error")
def approved_test_changed(drifts: list[Drift]) -> Iterator[Finding]:
    """An approved test changed in more than its formatting and comments.

    Any change counts, since a different input weakens a test as surely as a looser assertion.

        - assert status == 429
        + assert status in (200, 429)

    Undo the change, or have a reviewer run `specproof approve SPEC --reason '…'`.
    """
    return _iter_findings(drifts, "test")


@RULES.rule("error")
def approved_helper_changed(drifts: list[Drift]) -> Iterator[Finding]:
    """Test code that an approved test depends on was changed, added or removed.

    A helper, fixture, constant, import, hook, mock, base class or data file decides what a test
    proves as much as its body does.

        - QUOTA = 3
        + QUOTA = 30

    Undo the change, or have a reviewer run `specproof approve SPEC --reason '…'`.
    """
    return _iter_findings(drifts, "support")


@RULES.rule("error")
def approved_syntax_error(drifts: list[Drift]) -> Iterator[Finding]:
    """A file of approved test code cannot be parsed.

    What follows the error may not be what it seems, and may not run.

        def test_first_refused(:

    Fix the syntax. If the code is valid and the grammar lags behind the language, lower this
    rule for that file under `path-severity`.
    """
    return _iter_findings(drifts, "syntax", "Fix the syntax at or before this line")


@RULES.rule("error")
def inferred_approval(drifts: list[Drift]) -> Iterator[Finding]:
    """`approve` was given a criterion whose links are all inferred.

    A tag in a file's header does not say which test is the evidence.

        # Tests for AC-1 and AC-2.

    Put `covers: AC-1` directly above the test that checks it.
    """
    return _iter_findings(drifts, "inferred", "Put a `covers:` comment directly above its test")


def _iter_findings(
    drifts: list[Drift], kind: DriftKind, hint: str = _REAPPROVE_HINT
) -> Iterator[Finding]:
    for drift in drifts:
        if drift.kind == kind:
            refs = ", ".join(
                f"{drift.spec_key}#{item_id}" for item_id in drift.affected_item_ids[:_MAX_NAMED]
            )
            if len(drift.affected_item_ids) > _MAX_NAMED:
                refs += f" and {len(drift.affected_item_ids) - _MAX_NAMED:,} more"
            yield Finding(
                f"{drift.message}; at risk: {refs}" if refs else drift.message,
                drift.path,
                drift.line,
                hint.format(spec=shlex.quote(drift.spec_path)),
                drift.subject,
                format_diff(drift.old_text, drift.new_text),
            )
