"""The behaviour that every registered language must have."""

import pickle

import pytest

from specproof.discovery.config import load_discovery_config
from specproof.discovery.source_file import discover_tests
from specproof.languages import registry
from specproof.model.errors import InputError
from specproof.model.limits import MAX_SOURCE_BYTES
from specproof.model.sources import SourceFile

from support.cases import Case, load_cases, parametrize_cases
from support.memory_tree import MemoryTree


class ContractCase(Case):
    path: str
    source: str


CASE_FILE = "language_contract.toml"
for_each_language = parametrize_cases(CASE_FILE, ContractCase)


def discover_file(path: str, data: bytes) -> SourceFile | None:
    config = load_discovery_config(MemoryTree({path: data}), [path], registry)
    # Worker processes receive the configuration by pickling.
    return discover_tests(path, data, pickle.loads(pickle.dumps(config)), registry)


# covers: sources#AC-1
def test_registry_has_contract_case_for_each_language():
    case_ids = [case.id for case in load_cases(CASE_FILE, ContractCase)]
    assert sorted(case_ids) == sorted(registry.list_language_names())


# covers: sources#AC-1
@pytest.mark.parametrize("name", registry.list_language_names())
def test_language_loads_each_facet(name):
    language = registry.get_language(name)
    assert language.name == name
    assert callable(language.discovery.discover_tests)
    assert language.reporting is not None and language.symbols is not None
    assert language.semantics is None or language.grammar is not None
    assert all(runner.name for runner in language.runners)


# covers: sources#AC-1
@pytest.mark.parametrize("name", registry.list_language_names())
def test_language_suffixes_detect_only_that_language(name):
    for suffix in registry.LANGUAGES[name].suffixes.split():
        assert registry.detect_language(f"a.{suffix}") == name
        assert registry.detect_language(f"a.{suffix.upper()}") == name


# covers: sources#AC-1
@for_each_language
def test_path_predicates_accept_conventional_test_file(case):
    assert registry.detect_language(case.path) == case.id
    assert registry.is_test_path(case.path, case.id)
    assert registry.is_test_code(case.path)
    assert registry.may_contain_tests(case.path, case.source.encode())
    assert not registry.is_third_party(case.path, case.id)
    assert f"{registry.get_line_comment(case.path)} covers:" in case.source


# covers: sources#AC-1, sources#AC-3, sources#AC-5, sources#AC-6
@for_each_language
def test_discovery_reports_tags_run_modes_and_body_kinds(case):
    file = discover_file(case.path, case.source.encode())
    assert (file.language, file.syntax_errors, file.unattached_tags) == (case.id, (), ())
    assert [
        (
            test.mode,
            test.body,
            [tag_text.text for tag_text in test.tag_texts if "AC" in tag_text.text],
        )
        for test in file.tests
    ] == [("run", "checks", ["covers: AC-1"]), ("skip", "checks", []), ("run", "empty", [])]


# covers: sources#AC-2
@for_each_language
def test_discovery_in_dependency_directory_returns_nothing(case):
    assert discover_file(f"third_party/{case.path}", case.source.encode()) is None


# covers: sources#AC-10
@for_each_language
def test_discovery_of_oversized_file_raises_input_error(case):
    with pytest.raises(InputError, match="over the limit"):
        discover_file(case.path, case.source.encode() + b"\n" * MAX_SOURCE_BYTES)
