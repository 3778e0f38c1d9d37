"""Java's heuristics for the weakening analysis."""

import re
from typing import override

from specproof.review.protocol import ReviewRules


class JavaReviewRules(ReviewRules):
    # A class in the same package needs no import.
    reference_prefix_pattern = b""
    has_exception_classes = True

    @override
    def has_optional_result(self, source_text: str, function_name: str) -> bool:
        pattern = rf"\bOptional\w*(<[^(]{{0,200}}>)? {re.escape(function_name)}\("
        return re.search(pattern, source_text) is not None

    @override
    def get_test_body(self, source_text: str) -> str:
        # Annotations can put the signature on any line.
        return super().get_test_body(source_text).rpartition("{\n")[2]


JAVA_REVIEW_RULES = JavaReviewRules()
