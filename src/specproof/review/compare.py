"""The entry point of the weakening analysis.

A test is weakened if one of its assertions has no equal or stronger match that still runs.
"""

from collections.abc import Mapping

from specproof.review.violations import Violation, WeakeningAnalysis
lazy from specproof.project.tree import FileTree
lazy from specproof.review.analyzed_tree import AnalyzedTree
lazy from specproof.review.golden_files import find_golden_file_changes
lazy from specproof.review.impact_analysis import ImpactAnalysis
lazy from specproof.review.intent import IntentAnalysis
lazy from specproof.review.protocol import Languages, TestGuards
lazy from specproof.review.support_files import find_assertion_libraries
lazy from specproof.review.test_comparison import TestComparison
lazy from specproof.review.unparsed_changes import find_unparsed_changes
lazy from specproof.review.weakenings import build_weakenings


def find_weakenings(
    old_tree: FileTree,
    new_tree: FileTree,
    changes: Mapping[str, str],
    languages: Languages,
    guards: TestGuards | None = None,
) -> WeakeningAnalysis:
    """Find the tests that `new_tree` weakens. `changes` has a key for each path that differs.

    Without `guards`, no test counts as approved or as covering a criterion.
    """
    support_paths = find_assertion_libraries((old_tree, new_tree), changes, languages)
    old, new = (AnalyzedTree(tree, support_paths, languages) for tree in (old_tree, new_tree))
    impact = ImpactAnalysis(old, new, changes, languages)
    syntax_errors = list(impact.find_new_syntax_errors())
    invalid_paths = {error.finding.path for error in syntax_errors}
    comparison = TestComparison(impact, invalid_paths)
    intent = IntentAnalysis(impact, guards or TestGuards())
    valid_paths = (path for path in impact.parsed_paths if path not in invalid_paths)
    violations = [
        *build_weakenings(comparison.iter_changed_pairs(intent)),
        *syntax_errors,
        *find_unparsed_changes(old, new, valid_paths, languages),
        *comparison.iter_incomplete_tests(),
        *find_golden_file_changes(impact, intent),
    ]
    violations.sort(key=_get_sort_key)
    unparsed_paths = old.loader.unparsed_config_paths | new.loader.unparsed_config_paths
    unanalyzed_paths = {*impact.list_unanalyzed_paths(), *(unparsed_paths & changes.keys())}
    return WeakeningAnalysis(violations, sorted(unanalyzed_paths))


def _get_sort_key(violation: Violation) -> tuple[str, int, str]:
    return violation.finding.path or "", violation.finding.line or 0, violation.kind
