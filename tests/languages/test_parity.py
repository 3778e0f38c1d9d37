"""Static discovery (`check`) and symbolic evaluation (`review`) agree on what a test is."""

import msgspec

from specproof.discovery.config import load_discovery_config
from specproof.discovery.source_file import discover_tests
from specproof.languages import registry

from support.cases import Case, load_cases, parametrize_cases
from support.memory_tree import MemoryTree
from support.symbolic_tests import list_symbolic_tests


class ParityCase(Case, kw_only=True):
    path: str
    source: str
    other_files: dict[str, str] = msgspec.field(default_factory=dict)
    expected_running: list[str]
    expected_skipped: list[str] = msgspec.field(default_factory=list)

    def make_tree(self):
        return MemoryTree(self.other_files | {self.path: self.source})

    def get_expected_skips(self):
        """Return whether each test is skipped, by name."""
        running = dict.fromkeys(self.expected_running, False)
        return running | dict.fromkeys(self.expected_skipped, True)


# covers: sources#AC-1, sources#AC-5
@parametrize_cases("symbolic/discovery/parity.toml", ParityCase)
def test_static_discovery_finds_expected_tests(case):
    tree = case.make_tree()
    config = load_discovery_config(tree, tree.paths, registry)
    source_file = discover_tests(case.path, tree.read_bytes(case.path), config, registry)
    skips = {test.name: test.mode != "run" for test in source_file.tests}
    assert skips == case.get_expected_skips()


# covers: review#AC-4
@parametrize_cases("symbolic/discovery/*.toml", ParityCase)
def test_symbolic_evaluation_finds_expected_tests(case):
    skips = {
        test.names[-1]: all(
            any(condition.kind == "skip" for condition in assertion.path_conditions)
            for assertion in test.summary.explicit_assertions
        )
        for test in list_symbolic_tests(case.make_tree(), case.path)
    }
    assert skips == case.get_expected_skips()


# covers: review#AC-8
def test_parity_cases_include_every_language_with_semantics():
    cases = load_cases("symbolic/discovery/parity.toml", ParityCase)
    assert {registry.detect_language(case.path) for case in cases} == {
        name for name in registry.list_language_names() if registry.get_language(name).semantics
    }
