"""The loader for table-driven test cases."""

from collections import Counter

import msgspec
import pytest

from support.repository import DATA_DIRECTORY


class Case(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """Base of every `[[case]]` table. A subclass declares the keys that its file may use."""

    id: str


def load_cases(pattern, case_type):
    """Return the cases in the TOML files under `tests/data` that match the glob `pattern`.

    An unknown key, a missing key, a duplicate id or an empty file fails collection.
    """
    file_type = msgspec.defstruct(
        "CaseFile", [("case", list[case_type])], forbid_unknown_fields=True
    )
    paths = sorted(DATA_DIRECTORY.glob(pattern))
    assert paths, f"no file matches {pattern}"
    cases = []
    for path in paths:
        try:
            file_cases = msgspec.toml.decode(path.read_bytes(), type=file_type).case
        except msgspec.DecodeError as error:
            raise ValueError(f"{path}: {error}") from error
        assert file_cases, f"{path} has no case"
        cases += file_cases
    duplicate_ids = [id_ for id_, count in Counter(case.id for case in cases).items() if count > 1]
    assert not duplicate_ids, f"duplicate case ids in {pattern}: {duplicate_ids}"
    return cases


def parametrize_cases(pattern, case_type):
    """Return a mark that runs a test once for each case, passed as the argument `case`."""
    return pytest.mark.parametrize("case", load_cases(pattern, case_type), ids=lambda case: case.id)
