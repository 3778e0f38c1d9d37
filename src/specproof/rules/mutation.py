"""Rules on mutation reports."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from specproof.model.findings import Finding, RelatedLocation
from specproof.model.matrix import TracedItem
from specproof.model.mutation import CodeRange, Strength
from specproof.rules.context import get_test_locations
from specproof.rules.registry import RuleSet


class MutationContext(NamedTuple):
    items: Sequence[TracedItem]
    stale_reports: Mapping[str, str]
    """For each stale report's path, the path of a file that has changed."""
    unexecuted_changes: Sequence[CodeRange] = ()


RULES = RuleSet[MutationContext]("Mutation")


@RULES.rule("warning")
def weak_criterion(context: MutationContext) -> Iterator[Finding]:
    """A criterion's tests still pass when its behaviour is removed, or a named value is changed.

    They would not notice that fault. The finding shows the surviving mutant.

        - if request_count > LIMIT:
        + if False:

    Assert the outcome that the mutant changes. If the mutant cannot change any outcome, a reviewer
    adds `<!-- specproof: ignore weak-criterion (why) -->` to the criterion.
    """
    return _iter_findings(
        context, "weak", "is weakly tested", "add an assertion that fails with this change"
    )


@RULES.rule("error")
def unreached_criterion(context: MutationContext) -> Iterator[Finding]:
    """A criterion's tests execute no production code, or no assertion.

    They pass whatever the code does.

        for error in []:
            assert error.line == 3

    Call the real code, and assert its result on every path through the test.
    """
    return _iter_findings(
        context, "unreached", "is not tested", "call the production code, and assert its result"
    )


@RULES.rule("warning")
def unknown_strength(context: MutationContext) -> Iterator[Finding]:
    """Mutation testing gave no verdict on a criterion.

    Its tests fail, run the code in another process, or are not in the mutation report.

        subprocess.run(["python", "-m", "shop", "checkout"])

    Remove the cause that the finding names, or add
    `<!-- specproof: ignore unknown-strength (why) -->` to the criterion.
    """
    return _iter_findings(context, "unknown", "has no mutation verdict", "")


@RULES.rule("error")
def stale_mutation_report(context: MutationContext) -> Iterator[Finding]:
    """The code or the tests have changed since the mutation report was written.

    Its verdicts describe other code, so none is used.

        .specproof/run/mutation.json is stale: api.py has changed

    Run `specproof mutate` or StrykerJS again.
    """
    for report_path, changed_path in context.stale_reports.items():
        message = f"{report_path} is stale: {changed_path} has changed"
        yield Finding(message, report_path, hint="repeat the mutation run", subject=report_path)


@RULES.rule("warning")
def unexecuted_change(context: MutationContext) -> Iterator[Finding]:
    """The change adds or edits production code that no criterion's test executes.

    `review --mutations` reports it. Either no criterion asks for the code, or its test is missing.

        if coupon.is_expired():
            return 410

    Test it under a criterion, or remove it.
    """
    ranges_by_path: dict[str, list[CodeRange]] = {}
    for code in context.unexecuted_changes:
        ranges_by_path.setdefault(code.path, []).append(code)
    for path, ranges in ranges_by_path.items():
        yield Finding(
            f"no criterion's test executes this changed code in {path}",
            path,
            ranges[0].line,
            "test it under a criterion, or remove it",
            path,
            f"Lines: {', '.join(code.format_lines() for code in ranges)}",
        )


def _iter_findings(
    context: MutationContext, strength: Strength, predicate: str, hint: str
) -> Iterator[Finding]:
    for traced in context.items:
        if not (verdict := traced.mutation) or verdict.strength != strength:
            continue
        survivors = verdict.survivors
        related = [RelatedLocation(mutant.path, mutant.line, "the mutant") for mutant in survivors]
        yield Finding(
            f"{traced.ref} {predicate}: {verdict.reason}",
            traced.spec.path,
            traced.item.line,
            hint,
            traced.ref,
            "\n".join(f"{mutant.path}:{mutant.line}\n{mutant.diff}" for mutant in survivors),
            (*related[:1], *get_test_locations(link.test for link in traced.links)),
        )
