"""The test functions, modifiers and hooks of the JavaScript and TypeScript runners."""

from specproof.model.sources import RunMode

TEST_FUNCTIONS = frozenset({"it", "test", "specify", "fit", "xit", "xtest", "xspecify"})
CONTAINER_FUNCTIONS = frozenset(
    {"describe", "context", "suite", "fdescribe", "xdescribe", "xcontext"}
)
SKIPPED_FUNCTIONS = frozenset({"xit", "xtest", "xspecify", "xdescribe", "xcontext"})
FOCUSED_FUNCTIONS = frozenset({"fit", "fdescribe"})
TEST_NAMESPACES = ("Deno", "QUnit", "t", "tap")
"""Objects whose `test` method defines a top-level test."""

RUN_MODE_MODIFIERS: frozendict[str, RunMode] = frozendict(
    skip="skip",
    fixme="skip",
    ignore="skip",
    todo="todo",
    fails="xfail",
    failing="xfail",
    fail="xfail",
    expectFailure="xfail",
)
"""Each is also a key of the options object: `test("title", { skip: true }, ...)`."""
FOCUS_MODIFIER = "only"
PARAMETRIZING_MODIFIERS = frozenset({"each", "for", "prop"})
CONDITIONAL_SKIP_MODIFIERS = frozendict(
    {"skipIf": True, "todoIf": True, "runIf": False, "if": False}
)
"""Each modifier, with the value of its condition that skips the test."""
CONTAINER_MODIFIERS = frozenset({"describe", "suite"})
SCHEDULING_MODIFIERS = frozenset({"concurrent", "sequential", "serial", "parallel", "shuffle"})
EFFECT_MODIFIERS = frozenset({"effect", "scoped", "live"})
"""Those of `@effect/vitest`."""
MODIFIERS = frozenset({
    FOCUS_MODIFIER, *RUN_MODE_MODIFIERS, *PARAMETRIZING_MODIFIERS, *CONDITIONAL_SKIP_MODIFIERS,
    *CONTAINER_MODIFIERS, *SCHEDULING_MODIFIERS, *EFFECT_MODIFIERS,
})  # fmt: skip
RUN_MODE_STATEMENTS: tuple[tuple[bytes, bytes, RunMode], ...] = (
    (b".skip(", rb"(?:return )?(?:test|this|t|ctx|context)\.skip\(\s*(?:\)|true\b|['\"`])", "skip"),
    (b".fixme(", rb"test\.fixme\(\s*(?:\)|true\b)", "skip"),
    (b"pending(", rb"pending\(", "skip"),
    (b".todo(", rb"(?:t|ctx|context)\.todo\(", "todo"),
    (b"test.fail(", rb"test\.fail\(\s*(?:\)|true\b)", "xfail"),
)

SETUP_HOOKS = ("beforeAll", "before", "beforeEach")
"""In call order."""
TEARDOWN_HOOKS = ("afterEach", "afterAll", "after")
