"""The test names, markers and hooks of pytest and unittest."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from specproof.model.sources import RunMode

TEST_FUNCTION_PREFIX = "test"
TEST_CLASS_PREFIX = "Test"
TEST_FILE_GLOBS = ("test*.py", "*_test.py")
UNITTEST_DEFAULT_METHOD = "runTest"
"""unittest runs this method in a `TestCase` that has no `test*` method."""
CONFTEST_FILE_NAME = "conftest.py"

NON_TEST_DECORATORS = frozenset({"fixture", "yield_fixture", "property", "nottest", "composite"})
PARAMETER_SET_DECORATORS = ("parametrize", "expand")
"""Decorators whose last positional argument lists the parameter sets."""
PARAMETRIZING_DECORATORS = frozenset({
    *PARAMETER_SET_DECORATORS, "parameterized", "parameters", "named_parameters",
    "parameterized_class", "data", "file_data", "idata", "repeat",
})  # fmt: skip
ASYNC_MARKERS = frozenset({"asyncio", "anyio", "trio", "gen_test"})
"""Markers that run a coroutine test on an event loop."""

UNCONDITIONAL_MARKERS: frozendict[str, RunMode] = frozendict(skip="skip", expectedFailure="xfail")
CONDITIONAL_SKIP_MARKERS = frozendict(skipif=True, skipIf=True, skipUnless=False)
"""Each marker, with the value of its condition that skips the test."""
XFAIL_MARKER = "xfail"
RUN_MODE_STATEMENTS: tuple[tuple[bytes, bytes, RunMode], ...] = (
    (b"kip", rb"(?:pytest\.skip|self\.skipTest|raise (?:unittest\.)?SkipTest)\b", "skip"),
    (b"pytest.xfail", rb"pytest\.xfail\(", "xfail"),
)

SETUP_HOOKS = (
    "setup_module", "setUpModule", "setup_class", "setUpClass", "setUpTestData",
    "setup_function", "setup_method", "setup", "setUp", "asyncSetUp",
)  # fmt: skip
"""In call order."""
TEARDOWN_HOOKS = (
    "tearDown", "asyncTearDown", "teardown_method", "teardown_function", "teardown",
    "teardown_class", "tearDownClass", "teardown_module", "tearDownModule",
)  # fmt: skip
"""In call order."""


def matches_name_pattern(name: str, patterns: Iterable[str]) -> bool:
    """Return whether `name` matches one of `patterns`, as a prefix or a glob, like pytest."""
    return any(
        pattern and (name.startswith(pattern) or fnmatchcase(name, pattern)) for pattern in patterns
    )
