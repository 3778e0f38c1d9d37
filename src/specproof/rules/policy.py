"""Rules of `review` on policy: specs, approvals, settings and scope."""

from collections.abc import Iterator

from specproof.model.findings import Finding
from specproof.review.violations import PolicyKind, Violation
from specproof.rules.registry import RuleSet

RULES = RuleSet[list[Violation]]("Policy under review")


@RULES.rule("error")
def reworded_criterion(violations: list[Violation]) -> Iterator[Finding]:
    """A criterion or requirement has other words, or another number, than it had.

    A spec that is edited to agree with the code no longer says what was asked for.

        - AC-2: The fourth request gets status 429.
        + AC-2: The fourth request may get status 429.

    Restore it. If the requirement changed, a reviewer approves the spec with a reason, or accepts
    the finding.
    """
    return _iter_findings("reworded", violations, "Restore the text")


@RULES.rule("error")
def removed_criterion(violations: list[Violation]) -> Iterator[Finding]:
    """A criterion or requirement was removed, and is in no other spec.

    The gate asks for no test of a criterion that is not there.

        - AC-3: A request with no key gets status 401.

    Restore it. If it no longer applies, a reviewer approves the spec with a reason, or accepts the
    finding.
    """
    return _iter_findings("removed-item", violations, "Restore it")


@RULES.rule("error")
def removed_spec(violations: list[Violation]) -> Iterator[Finding]:
    """A spec was deleted, archived or dropped from the specs, and no other contains its criteria.

    All that it asked for leaves the gate at once.

        specs = ["specs/new/*.md"]   # was "specs/**/*.md"

    Restore it, or have a reviewer accept the finding.
    """
    return _iter_findings("removed-spec", violations, "Restore it")


@RULES.rule("error")
def new_exemption(violations: list[Violation]) -> Iterator[Finding]:
    """An existing criterion gained a mark or a suppression, or its spec became a draft.

    `waived`, `manual`, `existing` and `draft` each tell the gate to ask for less.

        - AC-2: The fourth request gets status 429. [waived: hard to test]

    Remove the mark and write the test. Otherwise a reviewer approves the spec with a reason, or
    accepts the finding.
    """
    return _iter_findings("exemption", violations, "Remove the mark")


@RULES.rule("error")
def unlinked_criterion(violations: list[Violation]) -> Iterator[Finding]:
    """A criterion that had tests has none.

    Its tests, or their tags, were removed.

        - # covers: AC-2
          def test_first_refused():

    Restore the tag or the test, or have a reviewer accept the finding.
    """
    return _iter_findings("unlinked", violations, "Restore the tag or the test")


@RULES.rule("error")
def deleted_approval(violations: list[Violation]) -> Iterator[Finding]:
    """An approval was deleted, or replaced by one without its history.

    Without it, `check` no longer guards what a reviewer approved.

        git rm .specproof/approved/specs--limits.json

    Restore the file. To retire an approval, a reviewer runs `specproof approve SPEC --close`.
    """
    return _iter_findings("deleted-approval", violations, "Restore it from git")


@RULES.rule("note")
def reapproval(violations: list[Violation]) -> Iterator[Finding]:
    """A spec was approved again, approved with a reason, or closed during this change.

    A local file cannot prove who ran `approve`, so the reader of the final diff sees each one.

        specproof approve limits --reason 'The limit is now 5'

    Read the reason, and the diff of the approval's file.
    """
    return _iter_findings("reapproval", violations, "")


@RULES.rule("error")
def unapproved_spec(violations: list[Violation]) -> Iterator[Finding]:
    """With `require-approval`, a spec was added or edited and its present text is not approved.

    An agent that writes its own spec and tests can pass every other check.

        require-approval = true

    Have a reviewer run `specproof approve SPEC`, with `--spec-only` if it has no tests yet.
    """
    return (violation.finding for violation in violations if violation.kind == "unapproved-spec")


@RULES.rule("error")
def loosened_setting(violations: list[Violation]) -> Iterator[Finding]:
    """A setting asks for less than it did at the base.

    `review` itself uses the base's settings, so a change cannot switch off its own review.

        [severity]
        untested-criterion = "off"

    Restore the setting, or have a reviewer accept the finding.
    """
    return _iter_findings("setting", violations, "Restore the setting")


@RULES.rule("error")
def grown_baseline(violations: list[Violation]) -> Iterator[Finding]:
    """The baseline lists gaps that it did not list at the base.

    A baseline is for the gaps that a project started with, and should only shrink.

        "untested-criterion": ["limits#AC-2"]

    Close the gaps, or have a reviewer accept the finding.
    """
    return _iter_findings("baseline", violations, "Close these gaps and restore the baseline")


@RULES.rule("error")
def out_of_scope(violations: list[Violation]) -> Iterator[Finding]:
    """A file changed that the spec of this change lists under Out of scope.

    Nobody asked for the change, and no criterion checks it.

        - Anything in `src/main/java/shop/billing/**`.

    Undo the change to that file, or have a reviewer accept the finding.
    """
    return _iter_findings("out-of-scope", violations, "Undo the change to this file")


@RULES.rule("warning")
def outside_plan(violations: list[Violation]) -> Iterator[Finding]:
    """A production file changed that the Plan, which names paths, leaves out.

    The change may have grown beyond what was agreed.

        1. Add the counter to `src/gateway.py`.

    Undo the change, or add the file to the Plan.
    """
    return _iter_findings(
        "outside-plan", violations, "Undo the change, or add the file to the Plan"
    )


@RULES.rule("warning")
def not_analysed(violations: list[Violation]) -> Iterator[Finding]:
    """A changed test file, runner configuration or spec was not compared.

    `review` compares assertions in Python, Java, JavaScript, TypeScript and Go. It cannot compare
    other test files, runner settings that it cannot parse, or a spec that the base cannot decode.

        spec/models/order_spec.rb

    Read the diff of the file, or approve its spec: approvals guard every supported language.
    """
    return _iter_findings("not-analysed", violations, "Read the diff of this file")


def _iter_findings(kind: PolicyKind, violations: list[Violation], hint: str) -> Iterator[Finding]:
    for violation in violations:
        if violation.kind == kind:
            violation.finding.hint = hint
            yield violation.finding
