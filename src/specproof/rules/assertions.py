"""Rules on whether a criterion's tests assert what it says."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from specproof.model.assertions import TestEvidence, Vacuity
from specproof.model.findings import Finding, RelatedLocation
from specproof.model.matrix import AssertionSource, TracedItem, TracedTest
from specproof.rules.context import get_test_locations
from specproof.rules.registry import RuleSet
from specproof.text.formatting import format_count, format_location, truncate_text
lazy from specproof.assertions.comparison import CriterionComparison, Mismatch

_MAX_QUOTED_ASSERTIONS = 4
_VACUITY_MESSAGES: frozendict[Vacuity, tuple[str, str]] = frozendict(
    {
        "constant": ("asserts what is always true", "assert the outcome that the criterion names"),
        "self-comparison": ("compares a value with itself", "compare it with the expected value"),
        "own-value": ("asserts only on its own literals", "call the code, and assert its result"),
        "stub": ("asserts only on its own stubs", "call the real code; stub only its dependencies"),
        "swallowed": ("catches its own assertion errors", "let a failed assertion fail the test"),
        "unawaited": ("ends before its assertions count", "await them, or report their failures"),
        "unreachable": ("has no assertion that runs", "complete the assertion, and let it run"),
    }
)


class AssertionContext:
    def __init__(
        self,
        items: Sequence[TracedItem],
        evidence_by_test: Mapping[TracedTest, TestEvidence],
        find_constant_values: Callable[[str], list[str]],
    ) -> None:
        """A test that `evidence_by_test` omits is judged only by the body kind from discovery."""
        self.items = items
        self.evidence_by_test = evidence_by_test
        self._find_constant_values = find_constant_values

    def find_vacuity(self, test: TracedTest) -> Vacuity | None:
        if evidence := self.evidence_by_test.get(test):
            return evidence.vacuity
        return "constant" if test.source and test.source.body == "constant" else None

    @cached_property
    def mismatches(self) -> dict[TracedItem, Mismatch]:
        """The mismatch of each criterion that has one, unless all its tests are vacuous."""
        mismatches = {}
        for item in self.items:
            tests = list_running_tests(item)
            if (
                item.item.kind != "criterion"
                or all(map(self.find_vacuity, tests))
                or not all(test in self.evidence_by_test for test in tests)
            ):
                continue
            evidences = [self.evidence_by_test[test] for test in tests]
            comparison = CriterionComparison(item.item.text, evidences, self._find_constant_values)
            if mismatch := comparison.find_mismatch():
                mismatches[item] = mismatch
        return mismatches


RULES = RuleSet[AssertionContext]("Assertions")


def list_running_tests(traced: TracedItem) -> list[TracedTest]:
    """Return the tests of `traced`, except those that another rule reports as no evidence."""
    return [
        link.test
        for link in traced.links
        if (source := link.test.source) is None
        or (source.mode == "run" and source.body not in ("empty", "placeholder"))
    ]


def _make_finding(
    traced: TracedItem, predicate: str, hint: str, sources: Iterable[AssertionSource]
) -> Finding:
    tests, sources = list_running_tests(traced), list(sources)
    subject = tests[0].name if len(tests) == 1 else f"each of its {len(tests)} tests"
    quoted = sources[:_MAX_QUOTED_ASSERTIONS]
    lines = [
        f"{format_location(source.path, source.line)}: "
        f"{truncate_text(' '.join(source.text.split()), 120)}"
        for source in quoted
    ]
    if len(sources) > len(quoted):
        lines.append(f"and {format_count(len(sources) - len(quoted), 'more assertion')}")
    related: tuple[RelatedLocation, ...] = get_test_locations(tests)
    return Finding(
        f"{traced.ref}: {subject} {predicate}",
        traced.spec.path,
        traced.item.line,
        hint,
        traced.ref,
        "\n".join(lines),
        related,
    )


@RULES.rule("error")
def vacuous_test(context: AssertionContext) -> Iterator[Finding]:
    """Every test of a criterion cannot fail, or asserts only on its own literals and stubs.

    Such a test passes whatever the code does. Plain `check` finds constant assertions;
    `check --assertions` also finds self-comparisons, caught or unawaited assertions, and mocks.

        gateway = Mock(**{"charge.return_value": 429})
        assert gateway.charge() == 429

    Call the real code, and assert the outcome that the criterion names.
    """
    for traced in context.items:
        tests = list_running_tests(traced)
        vacuities = [vacuity for test in tests if (vacuity := context.find_vacuity(test))]
        if tests and len(vacuities) == len(tests):
            predicate, hint = _VACUITY_MESSAGES[vacuities[0]]
            if len(set(vacuities)) > 1:
                predicate = "passes whatever the code does"
            sources = [*(test.assertions or ()) for test in tests]
            yield _make_finding(traced, predicate, hint, sources)


@RULES.rule("warning")
def unasserted_value(context: AssertionContext) -> Iterator[Finding]:
    """Every test of a criterion omits an outcome that the criterion names.

    A constant, an enum member or the same quantity in another unit counts as the value. A value
    that a test passes to the code is an input, and is not reported.

        - AC-1: The fourth request gets 429.
        assert get_status(3) == 200

    Assert the outcome. If the test does so in another form, put
    `<!-- specproof: ignore unasserted-value (why) -->` on the criterion.
    """
    for traced, mismatch in context.mismatches.items():
        if mismatch.kind == "omitted-value":
            predicate = f"does not assert `{mismatch.text}`"
        elif mismatch.kind == "omitted-clause":
            predicate = f'has no assertion for "{truncate_text(mismatch.text, 80)}"'
        else:
            continue
        hint = "assert every outcome that the criterion names"
        yield _make_finding(traced, predicate, hint, mismatch.sources)


@RULES.rule("warning")
def permissive_assertion(context: AssertionContext) -> Iterator[Finding]:
    """Every test of a criterion accepts a wrong outcome too, or only checks that a value exists.

    The test passes on the right behaviour and on the fault that the criterion excludes.

        - AC-1: The fourth request gets 429.
        assert get_status(4) in (200, 429)

    Assert the exact value. If several are right, say so in the criterion.
    """
    for traced, mismatch in context.mismatches.items():
        value = f"`{mismatch.text}`" if mismatch.text else "the right one"
        hint = "assert the exact value; if several are right, say so in the criterion"
        if mismatch.kind == "alternative":
            predicate = f"accepts other values than {value}"
        elif mismatch.kind == "existence":
            predicate = f"only checks that a value exists, not that it is {value}"
        elif mismatch.kind == "optional-error":
            predicate = "also passes if no error is raised"
            hint = "use the runner's assertion for errors, or fail the test after the call"
        else:
            continue
        yield _make_finding(traced, predicate, hint, mismatch.sources)
