"""The test names, skip calls and hooks of Go's `testing` package, testify and Ginkgo."""

from specproof.model.sources import RunMode

TEST_FILE_SUFFIX = "_test.go"
TEST_NAME_PREFIX_PATTERN = r"(Test|Fuzz|Example)(?![a-z])"
MAIN_FUNCTION = "TestMain"
EXAMPLE_OUTPUT_PATTERN = r"(?i://\s*(?:unordered )?output:)"
"""Starts the comment with an example's expected output. An example without one does not run."""
RUN_MODE_STATEMENTS: tuple[tuple[bytes, bytes, RunMode], ...] = (
    (b".Skip", rb"\w+(?:\.T\(\))?\.Skip(?:f|Now)?\(", "skip"),
)

SUITE_SETUP_HOOKS = ("SetupSuite", "SetupTest", "BeforeTest")
"""The methods of a testify suite, in call order."""
SUITE_TEARDOWN_HOOKS = ("AfterTest", "TearDownTest", "TearDownSuite")

GINKGO_TEST_FUNCTIONS = frozenset({"It", "Specify"})
GINKGO_CONTAINER_FUNCTIONS = frozenset({"Describe", "Context", "When"})
GINKGO_TABLE_FUNCTION = "DescribeTable"
GINKGO_ENTRY_FUNCTION = "Entry"
GINKGO_FOCUS_PREFIX = "F"
GINKGO_SKIP_PREFIXES = ("X", "P")
GINKGO_SETUP_HOOKS = ("BeforeEach", "JustBeforeEach", "BeforeAll")
GINKGO_TEARDOWN_HOOKS = ("AfterEach", "JustAfterEach", "AfterAll")
