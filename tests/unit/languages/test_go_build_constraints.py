import pytest

from specproof.languages.go.build_constraints import find_build_constraint, list_excluded_systems


# covers: results#AC-7
@pytest.mark.parametrize("comment", ["//go:build a && !b || c", "// +build a,!b c"])
def test_find_build_constraint_parses_both_syntaxes(comment):
    constraint = find_build_constraint(f"{comment}\n\npackage a\n")
    assert constraint == (comment, [["a", "!b"], ["c"]])


# covers: results#AC-7
@pytest.mark.parametrize(
    ("path", "expression", "expected_systems"),
    [
        ("a_windows_test.go", "integration", {"windows"}),
        ("a_test.go", "linux || darwin", {"linux", "darwin"}),
        ("a_test.go", "!windows && !darwin", {"linux"}),
        ("a_test.go", "unix", {"linux", "darwin"}),
        ("a_test.go", "!(linux && cgo)", {"linux", "darwin", "windows"}),
    ],
)
def test_list_excluded_systems_evaluates_name_and_constraint(path, expression, expected_systems):
    excluded = list_excluded_systems(path, f"//go:build {expression}\n\npackage a\n".encode())
    assert {"linux", "darwin", "windows"}.difference(excluded) == expected_systems
