"""Says which tests an approval or an unchanged criterion guards, so that no finding is demoted."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from specproof.approvals.schema import Approval
from specproof.model.matrix import TracedItem, TracedTest
from specproof.review.protocol import TestGuards
from specproof.services.policy_review import PolicyReviewer
from specproof.services.reference_revisions import ReferenceRevision
from specproof.services.subject_index import SubjectIndex
from specproof.text.markdown import normalize_markdown
lazy from specproof.symbolic.symbolic_test import SymbolicTest

type _TestKey = tuple[str | None, int | str | None]


class SpecGuards(TestGuards):
    def __init__(
        self, revision: ReferenceRevision, reviewer: PolicyReviewer, approvals: Iterable[Approval]
    ) -> None:
        """Guard the tests of `revision`. `approvals` are those of the working tree."""
        self._revision, self._reviewer = revision, reviewer
        self._approved_tests = [
            *approval.tests
            for approval in (*approvals, *revision.approvals.values())
            if approval.guards_tests
        ]

    def is_approved(self, test: SymbolicTest) -> bool:
        if not self._approved_tests:
            return False
        # Only findings on approved tests are kept from a comparison with an approval commit.
        if not self._revision.is_base or test.id in self._approved_ids:
            return True
        return any(traced.id in self._approved_ids for traced in self._find_traced_tests(test))

    def has_unchanged_criterion(self, test: SymbolicTest) -> bool:
        # A tag with no link may refer to a spec that could not be read.
        return any(
            not all(self._is_changed(link.target) for link in traced.links)
            or (traced.tagged and not traced.links and not traced.exempt)
            for traced in self._find_traced_tests(test)
        )

    def has_guarded_test(self) -> bool:
        tests = (*tests for tests in self._traced_tests.values())
        return bool(self._approved_tests) or any(traced.links for traced in tests)

    @cached_property
    def _approved_ids(self) -> SubjectIndex[object]:
        return SubjectIndex((test.id, test) for test in self._approved_tests)

    @cached_property
    def _traced_tests(self) -> dict[_TestKey, list[TracedTest]]:
        """The discovered tests by path and line, by path and name, and by name alone."""
        tests_by_key: dict[_TestKey, list[TracedTest]] = defaultdict(list)
        for traced in self._revision.matrix.all_tests if self._revision.specs else ():
            for key in (traced.path, traced.line), (traced.path, traced.name), (None, traced.name):
                tests_by_key[key].append(traced)
        return tests_by_key

    def _find_traced_tests(self, test: SymbolicTest) -> list[TracedTest]:
        """Return the statically discovered forms of `test` and of its subtests."""
        name, first_line = test.names[-1], test.node.line
        lines = range(first_line, first_line + test.source_text.count("\n") + 1)
        # An inherited test is declared in another file.
        name_key = (test.path if (test.path, name) in self._traced_tests else None, name)
        keys: list[_TestKey] = [name_key, *((test.path, line) for line in lines)]
        return [*self._traced_tests.get(key, ()) for key in keys]

    def _is_changed(self, traced: TracedItem) -> bool:
        """Return whether no present spec has the text of the old item `traced`."""
        return normalize_markdown(traced.item.text) not in self._present_texts

    @cached_property
    def _present_texts(self) -> set[str]:
        return {
            normalize_markdown(item.text) for spec in self._reviewer.specs for item in spec.items
        }
