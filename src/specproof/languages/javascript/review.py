"""JavaScript's heuristics for the weakening analysis."""

from collections.abc import Collection
from typing import override

from specproof.review.protocol import ReviewRules
lazy from specproof.languages.javascript.module_aliases import find_test_double_aliases
lazy from specproof.symbolic.interpreter.module_loader import ModuleLoader
lazy from specproof.symbolic.symbolic_test import SymbolicTest


class JavaScriptReviewRules(ReviewRules):
    assertion_library_pattern = rb"(function|const) (assert|expect)[A-Z]"
    has_inheritable_tests = False
    has_exception_classes = True

    @override
    def has_shared_setup(self, source_text: str) -> bool:
        return False

    @override
    def get_first_snapshot_name(self, test: SymbolicTest) -> str | None:
        return f"{' '.join(test.names)} 1" if "MatchSnapshot" in test.source_text else None

    @override
    def find_aliased_imports(self, loader: ModuleLoader, directory_prefix: str) -> Collection[str]:
        return find_test_double_aliases(loader, directory_prefix).keys()


REVIEW_RULES = JavaScriptReviewRules()
