"""Chooses the mutants that `specproof mutate` runs, and records their results."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from specproof.mutation.evidence import CriterionEvidence, MutationEvidence
from specproof.mutation.protocol import MutationSession, Trial, TrialResult
from specproof.mutation.report import NAMED_ONLY_MUTATORS, Mutant
from specproof.mutation.verdicts import has_assertion_failure

_UNRELIABLE_REASON = (
    "a test fails when it runs without the rest of the suite, or modifies the work tree"
)


class MutationPlanner:
    """`on_progress` receives the number of finished trials and the number planned so far."""

    def __init__(
        self,
        evidence: MutationEvidence,
        session: MutationSession,
        on_progress: Callable[[int, int], None],
    ) -> None:
        self._evidence, self._session, self._on_progress = evidence, session, on_progress
        self._finished_count = self._planned_count = 0
        self._attempted: set[tuple[Mutant, frozenset[str]]] = set()
        self._completed_mutants: set[Mutant] = set()
        self.executed_mutants: set[Mutant] = set()

    def run_mutants(
        self, criteria: Sequence[CriterionEvidence], further_mutants: Sequence[Mutant]
    ) -> None:
        """Decide `criteria`. Also run each of `further_mutants` against all tests that cover it."""
        further_mutants = [m for m in further_mutants if m.mutator_name not in NAMED_ONLY_MUTATORS]
        trials = [
            *self._iter_criterion_trials(criterion, criterion.decisive_mutants)
            for criterion in criteria
        ]
        decisive_mutants = {trial.mutant for trial in trials}
        trials += self._iter_mutant_trials(
            [m for m in further_mutants if m not in decisive_mutants]
        )
        self._run_trials(trials)
        trials = [
            *self._iter_criterion_trials(criterion, criterion.extended_mutants)
            for criterion in criteria
            if not has_assertion_failure(criterion)
        ]
        self._run_trials([*trials, *self._iter_mutant_trials(further_mutants)])
        self._remove_unused_mutants(criteria)

    def _iter_criterion_trials(
        self, criterion: CriterionEvidence, mutants: Sequence[Mutant]
    ) -> Iterator[Trial]:
        if criterion.failed_cases:
            return
        for mutant in mutants:
            test_ids = criterion.test_ids.intersection(mutant.covered_by)
            if (
                criterion.get_result(mutant) == "unknown"
                and (mutant, test_ids) not in self._attempted
            ):
                self._attempted.add((mutant, test_ids))
                yield Trial(mutant, test_ids, is_isolated=True)

    def _iter_mutant_trials(self, mutants: Sequence[Mutant]) -> Iterator[Trial]:
        for mutant in mutants:
            test_ids = frozenset(mutant.covered_by).difference(mutant.survived_by)
            if test_ids and not mutant.killed_by and mutant not in self._completed_mutants:
                self._completed_mutants.add(mutant)
                yield Trial(mutant, test_ids, is_isolated=False)

    def _run_trials(self, trials: Sequence[Trial]) -> None:
        if trials:
            self._planned_count += len(trials)
            self._on_progress(self._finished_count, self._planned_count)
            self._session.run_trials(trials, self._record_result)

    def _record_result(self, result: TrialResult) -> None:
        mutant, outcome, test_ids = result
        self._finished_count = min(self._finished_count + 1, self._planned_count)
        self._on_progress(self._finished_count, self._planned_count)
        if outcome == "not-executed":
            return
        self.executed_mutants.add(mutant)
        if outcome == "unreliable":
            mutant.status_reason = _UNRELIABLE_REASON
        elif outcome == "passed":
            mutant.survived_by = _merge_ids(mutant.survived_by, test_ids)
        else:
            mutant.survived_by = _merge_ids(mutant.survived_by, test_ids[:-1])
            mutant.killed_by = _merge_ids(mutant.killed_by, test_ids[-1:])
            if outcome != "assertion":
                mutant.crashed_by = _merge_ids(mutant.crashed_by, test_ids[-1:])
            mutant.status = "Timeout" if outcome == "timeout" else "Killed"
        if not mutant.killed_by:
            mutant.status = "RuntimeError" if mutant.status_reason else "Survived"

    def _remove_unused_mutants(self, criteria: Sequence[CriterionEvidence]) -> None:
        """Keep in the report the mutants that ran, and those that select the same ones again."""
        retained = set(self.executed_mutants)
        values = self._evidence.values
        for criterion in criteria:
            text = criterion.item.item.text
            retained.update(criterion.decisive_mutants, criterion.extended_mutants)
            for sites in (*values.find_values(text), *values.find_attributes(text)):
                retained.update(sites.mutants)
        for file in self._evidence.report.files.values():
            file.mutants = [mutant for mutant in file.mutants if mutant in retained]


def list_executed_mutants(
    evidence: MutationEvidence, lines_by_path: Mapping[str, Sequence[int]] | None
) -> list[Mutant]:
    """Return the mutants that a test executes, on `lines_by_path` unless that is None."""
    return [
        mutant
        for mutant, path in evidence.path_by_mutant.items()
        if mutant.covered_by
        and not mutant.static
        and (lines_by_path is None or mutant.location.start.line in lines_by_path.get(path, ()))
    ]


def _merge_ids(first: Sequence[str], second: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*first, *second)))
