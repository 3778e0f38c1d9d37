"""The test names, attributes and skip markers of XCTest and Swift Testing."""

from specproof.model.sources import RunMode

XCTEST_METHOD_PREFIX = "test"
XCTEST_HIDING_MODIFIERS = frozenset({"private", "fileprivate", "static", "class"})
TEST_ATTRIBUTE = "Test"
SUITE_ATTRIBUTE = "Suite"
SKIP_TRAIT_PATTERN = (
    r'\.(?:disabled\(\s*(?:"[^\n]*"\s*)?\)$|disabled\(if: true\b|enabled\(if: false\b)'
)
RUN_MODE_STATEMENTS: tuple[tuple[bytes, bytes, RunMode], ...] = (
    (
        b"XCTSkip",
        rb"throw XCTSkip\b|try (?:XCTSkipIf\(\s*true|XCTSkipUnless\(\s*false)\s*[,)]",
        "skip",
    ),
    (b"Test.cancel", rb"try Test\.cancel\(", "skip"),
    (b"XCTExpectFailure", rb"XCTExpectFailure\(", "xfail"),
    (b"withKnownIssue", rb"(?:try )?(?:await )?withKnownIssue\b", "xfail"),
)
