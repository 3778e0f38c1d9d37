"""Go's heuristics for the weakening analysis."""

import re
from typing import override

from specproof.review.protocol import ReviewRules
from specproof.text.paths import get_file_name, get_parent_directory


class GoReviewRules(ReviewRules):
    indirect_test_pattern = rb"onsi/ginkgo|" + ReviewRules.indirect_test_pattern
    assertion_library_pattern = rb'(?m)^(import)?\s*"testing"'
    import_prefix_pattern = b"/"
    # An import block lists paths on lines with no keyword.
    reference_prefix_pattern = b""
    has_inheritable_tests = False

    @override
    def get_import_name(self, path: str) -> str:
        return get_file_name(get_parent_directory(path))

    @override
    def is_directory_private(self, path: str) -> bool:
        return path.endswith("_test.go")

    @override
    def has_shared_setup(self, source_text: str) -> bool:
        return "TestMain" in source_text

    @override
    def is_standard_library(self, specifier: str) -> bool:
        return "." not in specifier.partition("/")[0]

    @override
    def declares_error_result(self, source_text: str, function_name: str) -> bool:
        pattern = rf"(?m)^func (\([^)]*\) )?{re.escape(function_name)}\b.*\berror\)? \{{"
        return re.search(pattern, source_text) is not None


REVIEW_RULES = GoReviewRules()
