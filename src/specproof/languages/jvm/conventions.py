"""The test annotations, skip markers and hooks of JUnit 3 to 5, TestNG and jqwik."""

from specproof.model.sources import RunMode

PARAMETRIZING_ANNOTATIONS = frozenset({
    "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate", "Theory", "RetryingTest",
    "CartesianTest", "FuzzTest", "ParameterizedRobolectricTest",
})  # fmt: skip
TEST_ANNOTATIONS = PARAMETRIZING_ANNOTATIONS | {"Test", "ArchTest"}
PROPERTY_TEST_ANNOTATIONS = frozenset({"Property", "Example"})
"""Those of jqwik and junit-quickcheck. Other libraries use these names too."""
COMPOSABLE_TEST_ANNOTATIONS = frozenset(
    {"Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate"}
)
"""JUnit 5 also finds these as meta-annotations of a project's annotation."""
STEP_ASSERTION_ANNOTATION = "Then"
"""Marks a Cucumber step definition that contains assertions."""
PARAMETRIZED_CLASS_PATTERN = r"Parameterized|ParameterizedClass|ClassTemplate|TestParameterInjector"
JUNIT3_TEST_PREFIX = "test"
TESTNG_NON_TEST_PREFIXES = (
    "Before", "After", "DataProvider", "Factory", "ObjectFactory", "Override",
)  # fmt: skip
"""Annotations that exempt a public method from the `@Test` of its class."""
_NON_TEST_PREFIXES = (
    "Before", "After", "Visible", "Prepare", "Only", "Used", "For", "Small", "Medium", "Large",
)  # fmt: skip

SKIP_ANNOTATIONS = ("Disabled", "Ignore")
COMPOSABLE_SKIP_ANNOTATION = "Disabled"
CONDITIONAL_SKIP_PATTERN = r"(?:Disabled|Enabled)[A-Z]\w+|IfProfileValue"
XFAIL_ANNOTATION = "ExpectedToFail"
RUN_MODE_STATEMENTS: tuple[tuple[bytes, bytes, RunMode], ...] = (
    (b"assume", rb"(?:\w+\.)?(?:assumeTrue\(\s*false|assumeFalse\(\s*true)\s*[,)]", "skip"),
    (b"abort(", rb"(?:Assumptions\.)abort\(", "skip"),
    (b"SkipException", rb"throw (?:new )?SkipException\b", "skip"),
)

SETUP_ANNOTATIONS = (
    "BeforeAll", "BeforeClass", "BeforeTest", "BeforeEach", "Before", "BeforeMethod",
)  # fmt: skip
"""In call order."""
TEARDOWN_ANNOTATIONS = ("AfterEach", "After", "AfterMethod", "AfterAll", "AfterClass")
"""In call order."""
NON_TEST_ANNOTATIONS = frozenset(
    {*SETUP_ANNOTATIONS, *TEARDOWN_ANNOTATIONS, "AfterTest", "DataProvider"}
)
JUNIT3_SETUP_HOOK = "setUp"
JUNIT3_TEARDOWN_HOOK = "tearDown"


def is_test_annotation(name: str) -> bool:
    """Return whether the annotation `name` is a test annotation, or is named like one.

    A library's annotation that is composed from `@Test` usually ends in `Test`: `@IntegrationTest`.
    """
    return name in TEST_ANNOTATIONS or (
        name.endswith("Test") and not name.startswith(_NON_TEST_PREFIXES)
    )
