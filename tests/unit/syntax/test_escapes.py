import pytest

from specproof.syntax.escapes import decode_escapes


# covers: sources#AC-1
@pytest.mark.parametrize(
    ("literal", "expected_value", "expected_title"),
    [
        (r"\u{1F600}", "😀", "😀"),
        (r"\ud83d\ude00", "😀", "😀"),
        (r"\x41\u00e9\n\'\\n", "Aé\n'\\n", "Aé\n'\\n"),
        ("a\\\nb\\\r\nc", "abc", "abc"),
        (r"\d", r"\d", "d"),
        (r"\0", "\0", "0"),
        (r"\ud83d", r"\ud83d", "\ufffd"),
        (r"\u{110000}", r"\u{110000}", "\ufffd"),
    ],
    ids=[
        "code point",
        "surrogate pair",
        "common",
        "line continuation",
        "unknown",
        "NUL",
        "lone surrogate",
        "out of range",
    ],
)
def test_decode_escapes_returns_value_and_title(literal, expected_value, expected_title):
    assert decode_escapes(literal) == expected_value
    assert decode_escapes(literal, for_title=True) == expected_title
