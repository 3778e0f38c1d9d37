"""The test methods, skip markers and hooks of RSpec and Minitest."""

from specproof.model.sources import RunMode

TEST_METHOD_PREFIX = "test_"
TEST_METHODS = frozenset(
    {"it", "specify", "example", "scenario", "its", "test", "skip", "pending", "focus"}
)
CONTAINER_METHODS = frozenset({"describe", "context", "feature"})
SHARED_CONTAINER_METHODS = frozenset({"shared_examples", "shared_examples_for", "shared_context"})
INCLUDE_METHODS = frozenset(
    {"it_behaves_like", "it_should_behave_like", "include_examples", "include_context", "include"}
)

SKIP_PREFIX = "x"
FOCUS_PREFIX = "f"
FOCUS_MARKER = "focus"
RUN_MODE_MARKERS: frozendict[str, RunMode] = frozendict(skip="skip", pending="xfail")
"""Each is both a method that defines a test and a metadata key."""
RUN_MODE_STATEMENTS: tuple[tuple[bytes, bytes, RunMode], ...] = (
    (b"skip", rb"skip\b(?!\s*[=.])", "skip"),
    (b"pending", rb"pending\b(?!\s*[=.])", "xfail"),
)

HOOK_METHODS = frozenset({"before", "after", "around", "let", "let!", "subject"})
