"""Normalization of the titles, paths and class names in a report."""

import pytest

from specproof.matching.name_normalization import normalize_title, split_classname, split_path


# covers: results#AC-5
@pytest.mark.parametrize(
    "title", ["cart > adds", "cart › adds", "  cart\n adds ", "\x1b[32mcart\x1b[0m adds"]
)
def test_normalize_title_removes_runner_formatting(title):
    assert normalize_title(title) == "cart adds"


# covers: results#AC-5
@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("./src/../a.test.js", ("src", "a.test")),
        ("file:///app/a.js", ("/", "app", "a")),
        ("C:\\app\\a.js", ("/", "C:", "app", "a")),
    ],
)
def test_split_path_returns_directories_and_stem(path, expected):
    assert split_path(path) == expected


# covers: results#AC-5
@pytest.mark.parametrize(
    "classname",
    ["Shop.Cart$Empty", "Shop.Cart+Empty(1.5)", "Shop\\Cart::Empty", "Shop/Cart/Empty/0"],
)
def test_split_classname_removes_separators_and_arguments(classname):
    assert split_classname(classname) == ("Shop", "Cart", "Empty")
