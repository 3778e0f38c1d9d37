"""Decides a criterion's strength from its mutants.

Sound tests leave many mutants alive, so no rule uses a ratio. Each asks whether a whole behaviour
can be removed or changed unnoticed.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from specproof.model.mutation import MutationVerdict, Strength
from specproof.mutation.evidence import CriterionEvidence, merge_lines
from specproof.mutation.report import Mutant
from specproof.mutation.sources import describe_survivor, split_lines

_MAX_SURVIVORS = 3


class _Decision(NamedTuple):
    strength: Strength
    reason: str = ""
    survivors: Sequence[Mutant] = ()


def judge_criterion(criterion: CriterionEvidence) -> MutationVerdict:
    decision = _compute_strength(criterion)
    if decision.strength in ("weak", "unreached") and (reason := _find_blind_spot(criterion)):
        decision = _Decision("unknown", reason)
    evidence = criterion.evidence
    mutants_by_line = {
        (evidence.path_by_mutant[mutant], mutant.location.start.line): mutant
        for mutant in reversed(decision.survivors)
    }
    survivors = tuple(
        describe_survivor(path, split_lines(evidence.report.files[path].source), mutant)
        for (path, _), mutant in list(reversed(mutants_by_line.items()))[:_MAX_SURVIVORS]
    )
    own_code = merge_lines(criterion.own_lines)
    return MutationVerdict(decision.strength, decision.reason, own_code, survivors)


def has_assertion_failure(criterion: CriterionEvidence) -> bool:
    """Return whether any mutant failed an assertion in the tests of `criterion`."""
    mutants = (*criterion.decisive_mutants, *criterion.sharer_counts)
    return any(criterion.get_result(mutant) == "assertion" for mutant in mutants)


def _compute_strength(criterion: CriterionEvidence) -> _Decision:
    for case in criterion.failed_cases:
        return _Decision("unknown", f"{case.name} fails on the unmodified code")
    executions = criterion.executions.values()
    if not executions:
        return _Decision("unknown", "its tests were skipped")
    if not criterion.lines and not criterion.sharer_counts:
        return _Decision("unreached", "its tests execute no production code")
    has_failure = has_assertion_failure(criterion)
    if not has_failure and not any(execution.has_assertion for execution in executions):
        return _Decision("unreached", "its tests execute no assertion")
    if weakness := next(_iter_weaknesses(criterion), None):
        return weakness
    return _Decision("effective") if has_failure else _explain_missing_failure(criterion)


def _find_blind_spot(criterion: CriterionEvidence) -> str:
    """Return why a test of `criterion` may check more than the report shows."""
    for test in criterion.missing_tests:
        return f"{test.name} is not in the mutation report"
    for case, execution in criterion.executions.items():
        if execution.limitation and (execution.has_untraced_code or not execution.lines):
            return f"{case.name} {execution.limitation}"
    return ""


def _has_only_survivors(criterion: CriterionEvidence, mutants: Sequence[Mutant]) -> bool:
    return {criterion.get_result(mutant) for mutant in mutants} == {"survived"}


def _iter_weaknesses(criterion: CriterionEvidence) -> Iterator[_Decision]:
    terms = {*execution.terms for execution in criterion.executions.values()}
    yield from _iter_value_weaknesses(criterion, terms)
    if _has_only_survivors(criterion, criterion.branch_mutants) and not _is_incidental(criterion):
        yield _Decision("weak", "its tests pass without its own branch", criterion.branch_mutants)
    for name, mutants, _ in criterion.attribute_sites:
        if _has_only_survivors(criterion, mutants) and name.casefold() not in terms:
            yield _Decision("weak", f"its tests pass when `{name}` is not updated", mutants)
    executions = criterion.executions.values()
    if locations := set.intersection(*(set(run.skipped_assertions) for run in executions)):
        survivors = _list_survivors(criterion, criterion.own_mutants)
        yield _Decision("weak", f"the assertion at {min(locations)} never runs", survivors)
    named_mutants = [*sites.mutants for sites in criterion.value_sites]
    results = set(map(criterion.get_result, (*criterion.own_mutants, *named_mutants)))
    is_detected = not results.isdisjoint({"assertion", "crash"})
    is_detected |= _has_hidden_result(criterion, criterion.own_mutants)
    if not is_detected and _has_only_survivors(criterion, criterion.own_mutants[:3]):
        survivors = _list_survivors(criterion, criterion.own_mutants)
        yield _Decision("weak", "its tests detect no mutant of its own code", survivors)


def _is_incidental(criterion: CriterionEvidence) -> bool:
    """Return whether an assertion detects a mutant more specific than `branch_mutants`."""
    counts = criterion.sharer_counts
    branch_count = counts[criterion.branch_mutants[0]]
    mutants = [mutant for mutant in criterion.own_mutants if counts[mutant] < branch_count]
    mutants += (*sites.mutants for sites in criterion.value_sites)
    return any(criterion.get_result(mutant) == "assertion" for mutant in mutants)


def _iter_value_weaknesses(criterion: CriterionEvidence, terms: set[str]) -> Iterator[_Decision]:
    """`terms` are the identifiers and literals in the tests of `criterion`."""
    for text, guards in criterion.value_branches.items():
        if _has_only_survivors(criterion, guards):
            yield _Decision("weak", f"its tests pass without the branch that uses `{text}`", guards)
    for text, mutants, must_be_executed in criterion.value_sites:
        # A test that reads a constant changes together with it.
        is_imported = any(mutant.static and mutant.symbol.casefold() in terms for mutant in mutants)
        if _has_only_survivors(criterion, mutants) and not is_imported:
            yield _Decision("weak", f"its tests pass when `{text}` is changed", mutants)
        aliases = {*(mutant.symbol, *mutant.values) for mutant in mutants}
        is_mentioned = any(alias.casefold() in terms for alias in aliases)
        if (
            must_be_executed
            and not is_mentioned
            and criterion.get_result(mutants[0]) == "uncovered"
        ):
            yield _Decision("weak", f"its tests never execute the code that uses `{text}`", mutants)


def _has_hidden_result(criterion: CriterionEvidence, mutants: Iterable[Mutant]) -> bool:
    """Return whether Stryker stopped at another test's failure on one of `mutants`."""
    return criterion.evidence.report.specproof is None and any(
        mutant.status == "Killed" and criterion.get_result(mutant) == "unknown"
        for mutant in mutants
    )


def _list_survivors(criterion: CriterionEvidence, mutants: Sequence[Mutant]) -> list[Mutant]:
    return [mutant for mutant in mutants if criterion.get_result(mutant) == "survived"]


def _explain_missing_failure(criterion: CriterionEvidence) -> _Decision:
    """Return the verdict on a criterion for which no mutant failed an assertion."""
    mutants = criterion.extended_mutants
    unknown_mutants = [mutant for mutant in mutants if criterion.get_result(mutant) == "unknown"]
    if not mutants:
        return _Decision("unknown", "the code that its tests execute has no mutant")
    if _has_hidden_result(criterion, criterion.sharer_counts):
        return _Decision("unknown", "Stryker stopped before its tests ran; set `disableBail`")
    if reasons := [mutant.status_reason for mutant in unknown_mutants if mutant.status_reason]:
        return _Decision("unknown", reasons[0])
    if len(unknown_mutants) * 2 > len(mutants):
        return _Decision("unknown", "most of its mutants could not be run")
    survivors = _list_survivors(criterion, mutants)
    # Removing a guard often crashes a sound test of an absence, before its assertion is reached.
    is_guarded = any(criterion.get_result(mutant) == "crash" for mutant in criterion.branch_mutants)
    if survivors and not is_guarded:
        return _Decision("weak", "no mutant fails an assertion of its tests", survivors)
    return _Decision("unknown", "mutants crash its tests, but none fails an assertion")
