"""Which tests' assertions the HTML report shows, so that a large one stays quick to write."""

from specproof.model.matrix import Matrix, TracedTest

MAX_EVALUATED_TESTS = 5000
"""With no cache, evaluation takes over a millisecond for each test."""


def select_evaluated_tests(matrix: Matrix, *, is_limited: bool) -> list[TracedTest]:
    """Return the linked tests, or only the failed ones if `is_limited` and there are too many."""
    tests = [test for test in matrix.tests if test.links]
    if is_limited and len(tests) > MAX_EVALUATED_TESTS:
        return [test for test in tests if test.outcome == "failed"]
    return tests


def has_omitted_assertions(matrix: Matrix) -> bool:
    tests = select_evaluated_tests(matrix, is_limited=False)
    return len(tests) > MAX_EVALUATED_TESTS and all(
        test.assertions is None for test in tests if test.outcome != "failed"
    )
