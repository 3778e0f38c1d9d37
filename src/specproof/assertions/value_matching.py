"""Decides whether a constraint or an input of a test contains a value that a criterion names."""

import math
import re
import unicodedata
from collections.abc import Iterable
from http import HTTPStatus

from specproof.model.assertions import Constraint, TestEvidence
from specproof.text.named_values import NamedValue
from specproof.text.tokenizer import extract_terms

_MIN_FRAGMENT_LENGTH = 4


def fold_text(text: str) -> str:
    """Return the letters and digits of `text`, so that `Retry-After` equals `RETRY_AFTER`."""
    return re.sub(r"[^\w\n]|_", "", unicodedata.normalize("NFKC", text).casefold())


def is_in_constraint(value: NamedValue, constraint: Constraint) -> bool:
    """Return whether the expected value of `constraint` is, or contains, `value`."""
    texts = (*constraint.strings, *constraint.constants)
    if _is_in_literals(value, constraint.numbers, "\n".join(texts)):
        return True
    if value.number is not None:
        return False
    # A test may assert a part of a message, and a constant may abbreviate its value.
    folded_value, stems = fold_text(value.text), set(extract_terms(value.text))
    return any(
        len(fragment := fold_text(text)) >= _MIN_FRAGMENT_LENGTH
        and fragment in folded_value
        and fragment not in ("error", "exception")
        for text in texts
    ) or (
        " " in value.text
        and any(len(stems.intersection(extract_terms(text))) > 1 for text in texts)
    )


def is_in_inputs(value: NamedValue, evidence: TestEvidence) -> bool:
    """Return whether the test passes `value` to other code, or reads a member of that name."""
    if value.kind == "error-type":  # `IsNotFound(err)` tests for `ErrNotFound`.
        name = re.sub(r"^Err|(?:Error|Exception)$", "", value.text.rpartition(".")[2])
        if fold_text(f"is{name}") in fold_text(evidence.input_text).split():
            return True
    return _is_in_literals(value, evidence.input_numbers, evidence.input_text)


def is_in_range(value: NamedValue, constraint: Constraint) -> bool:
    return any(
        constraint.minimum <= number <= constraint.maximum for number in value.equivalent_numbers
    )


def _is_in_literals(value: NamedValue, numbers: Iterable[float], text: str) -> bool:
    if value.number is None:
        name = value.text.rpartition(".")[2] if value.kind == "error-type" else value.text
        return fold_text(name) in fold_text(text) if fold_text(name) else name in text
    if value.kind == "status":
        names = (key for key, status in HTTPStatus.__members__.items() if status == value.number)
        folded_text = fold_text(text)
        if any(len(name) > 2 and fold_text(name) in folded_text for name in names):
            return True
    if value.kind == "exit-code":
        text = ""
    embedded = map(float, re.findall(r"(?<![\d.])\d{1,18}(?:\.\d+)?", text.replace(",", "")))
    candidates = {*numbers, *embedded}
    return any(
        math.isclose(abs(candidate), number)
        for number in value.equivalent_numbers
        for candidate in candidates
    )
