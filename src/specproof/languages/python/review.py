"""Python's heuristics for the weakening analysis."""

from typing import override

from specproof.review.protocol import ReviewRules


class PythonReviewRules(ReviewRules):
    assertion_library_pattern = rb"(?m)^(def assert\w*\(|import pytest|from unittest import)"
    has_exception_classes = True

    @override
    def is_project_module(self, specifier: str) -> bool:
        # An absolute import does not show whether the module is third-party.
        return True


REVIEW_RULES = PythonReviewRules()
