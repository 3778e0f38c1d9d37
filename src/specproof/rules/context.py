"""The input of the rules on links and results."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from specproof.model.findings import RelatedLocation
from specproof.model.matrix import Matrix, Status, TracedItem, TracedTest
from specproof.model.results import StaleReport
from specproof.project.settings import Settings

_MAX_RELATED_LOCATIONS = 3


class CheckContext:
    def __init__(
        self,
        matrix: Matrix,
        settings: Settings,
        get_line_comment: Callable[[str], str],
    ):
        self.get_line_comment = get_line_comment
        self.matrix = matrix
        self.stage = matrix.stage
        self.settings = settings
        self.stale_reports: Sequence[StaleReport] = ()

    def get_items(self, status: Status) -> Sequence[TracedItem]:
        """Return the items with `status` that the gate reports on."""
        return self.items_by_status.get(status, ())

    @cached_property
    def items_by_status(self) -> dict[Status, list[TracedItem]]:
        items_by_status: dict[Status, list[TracedItem]] = {}
        for spec in self.matrix.specs:
            is_live = spec.spec.state == "live"
            rolled_up_criteria = {
                criterion for item in spec.requirements if item.gated for criterion in item.criteria
            }
            for item in spec.items:
                if item.gated:
                    # A requirement that only mirrors a gated criterion is not reported again.
                    is_reported = not (item.criteria and _has_criterion_with_same_status(item))
                else:
                    is_reported = (
                        is_live and item not in rolled_up_criteria and _has_failed_test(item)
                    )
                if is_reported:
                    items_by_status.setdefault(item.status, []).append(item)
        return items_by_status

    @cached_property
    def suspect_tests(self) -> list[TracedTest]:
        """Tests of live specs that are empty, placeholders, shadowed or without an assertion."""
        return [
            test
            for test in self.matrix.tests
            if (source := test.source)
            and (source.body != "checks" or source.shadowed)
            and any(link.target.spec.state == "live" for link in test.links)
        ]


def _has_criterion_with_same_status(traced: TracedItem) -> bool:
    return any(item.gated and item.status == traced.status for item in traced.criteria)


def _has_failed_test(traced: TracedItem) -> bool:
    """Return whether a test linked directly to `traced` failed, which counts even if ungated."""
    if traced.status != "failed" or traced.item.removed:
        return False
    return any(link.test.outcome == "failed" for link in traced.links)


def find_deciding_tests(traced: TracedItem) -> list[TracedTest]:
    """Return the tests that determine the status of `traced`, directly or through its criteria."""
    links = [link for item in (traced, *traced.criteria) for link in item.links if link.is_deciding]
    return list(dict.fromkeys(link.test for link in links if link.test.outcome == traced.status))


def get_test_locations(tests: Iterable[TracedTest]) -> tuple[RelatedLocation, ...]:
    return tuple(RelatedLocation(test.path, test.line, test.name) for test in tests if test.path)[
        :_MAX_RELATED_LOCATIONS
    ]
