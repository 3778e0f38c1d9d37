"""Matchers for approximate equality, each with its library's default tolerance.

Every `match_` function takes the subject and the matcher's arguments, and returns a predicate.
"""

from specproof.symbolic import predicates, terms
from specproof.symbolic.operations import TermOp
from specproof.symbolic.predicates import ZERO
from specproof.symbolic.terms import Term, make_term

_TOLERANCE_KEYWORDS = frozenset({"rtol", "atol", "rel_tol", "abs_tol"})
_MAX_DECIMAL_DIGITS = 300


def _convert_digits_to_tolerance(digits: Term) -> Term:
    """Return the absolute tolerance of rounding to `digits` decimal digits."""
    digit_count = terms.get_numeric_value(digits)
    if digit_count is None or abs(digit_count) > _MAX_DECIMAL_DIGITS:
        return make_term(TermOp.DIGITS, "", digits)
    return terms.make_number(0.5 * 10**-digit_count)


def match_approx(subject: Term, args: tuple[Term, ...]) -> Term:
    """Model `pytest.approx`: a relative tolerance applies unless only `abs` is passed."""
    positional_args, options = terms.get_positional_args(args), terms.get_keyword_args(args)
    absolute = options.get("abs", positional_args[2] if len(positional_args) > 2 else ZERO)
    default_relative = terms.make_number(1e-6) if absolute is ZERO else ZERO
    relative = options.get("rel", (*positional_args, default_relative)[1])
    return predicates.make_approximate_equality(subject, positional_args[0], absolute, relative)


def match_almost_equal(subject: Term, args: tuple[Term, ...]) -> Term:
    """Model unittest's `assertAlmostEqual` and NumPy's `assert_almost_equal`."""
    positional_args, options = terms.get_positional_args(args), terms.get_keyword_args(args)
    digits = (
        options.get("places")
        or options.get("decimal")
        or (*positional_args, terms.make_number(7))[1]
    )
    absolute = options.get("delta") or _convert_digits_to_tolerance(digits)
    return predicates.make_approximate_equality(subject, positional_args[0], absolute)


def match_all_close(subject: Term, args: tuple[Term, ...]) -> Term:
    """Model NumPy's `allclose` and `math.isclose`."""
    positional_args, options = terms.get_positional_args(args), terms.get_keyword_args(args)
    relative = (
        options.get("rtol")
        or options.get("rel_tol")
        or (*positional_args, terms.make_number(1e-7))[1]
    )
    absolute = options.get("atol") or options.get("abs_tol") or (*positional_args, ZERO, ZERO)[2]
    return predicates.make_approximate_equality(subject, positional_args[0], absolute, relative)


def match_close_to(subject: Term, args: tuple[Term, ...]) -> Term:
    """Model `closeTo(expected, tolerance)`, including AssertJ's offsets and percentages."""
    if (
        terms.get_keyword_args(args).keys() & _TOLERANCE_KEYWORDS
        or len(terms.get_positional_args(args)) < 2
    ):
        return match_all_close(subject, args)
    tolerance = args[1]
    if (
        terms.get_callee_name(tolerance) in ("within", "offset", "byLessThan")
        and len(tolerance.args) == 2
    ):
        tolerance = tolerance.args[1]
    if terms.get_callee_name(tolerance).endswith("Percentage") and len(tolerance.args) == 2:
        relative = predicates.apply_binary_operator("/", tolerance.args[1], terms.make_number(100))
        return predicates.make_approximate_equality(subject, args[0], ZERO, relative)
    return predicates.make_approximate_equality(subject, args[0], tolerance)


def match_decimal_digits(subject: Term, args: tuple[Term, ...]) -> Term:
    """Model Jest's `toBeCloseTo(expected, digits = 2)`."""
    digits = (*args, terms.make_number(2))[1]
    return predicates.make_approximate_equality(
        subject, args[0], _convert_digits_to_tolerance(digits)
    )


def match_numerically(subject: Term, args: tuple[Term, ...]) -> Term:
    """Model Gomega's `BeNumerically(operator, expected, tolerance)`."""
    if args[0].text == "~":
        return predicates.make_approximate_equality(
            subject, args[1], (*args, terms.make_number(1e-8))[2]
        )
    return predicates.apply_binary_operator(args[0].text, subject, args[1])
