"""The test macros and skip markers of GoogleTest, Catch2 and doctest."""

from specproof.model.sources import RunMode

GOOGLETEST_MACRO_PATTERN = rb"(?:GTEST_|TYPED_)?TEST(?:_[FP])?"
GOOGLETEST_SKIP_PREFIX = "DISABLED_"
CATCH_MACRO_PATTERN = rb"(?:(?:TEMPLATE_)?TEST_CASE(?:_METHOD|_FIXTURE)?|SCENARIO)"
CATCH_XFAIL_TAG = "!shouldfail"
RUN_MODE_STATEMENTS: tuple[tuple[bytes, bytes, RunMode], ...] = (
    (b"SKIP(", rb"(?:GTEST_)?SKIP\(", "skip"),
)
