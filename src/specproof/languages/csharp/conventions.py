"""The test attributes and skip markers of xUnit, NUnit and MSTest."""

from specproof.model.sources import RunMode

TEST_ATTRIBUTE_PATTERN = r"Test|\w*(?:Fact|TestMethod)|TestCase(?:Source)?|\w*Theory|DataTestMethod"
FIXTURE_ATTRIBUTE = "TestFixture"
PARAMETRIZING_ATTRIBUTES = frozenset(
    {"DataRow", "DynamicData", "Repeat", "Combinatorial", "Pairwise", "Sequential"}
)
PARAMETRIZING_ATTRIBUTE_PREFIX = "TestCase"
KEY_VALUE_ATTRIBUTES = frozenset({"Trait", "Property", "TestProperty"})

SKIP_ATTRIBUTE = "Ignore"
SKIP_ARGUMENTS = ("Skip", "Ignore")
SKIP_CONDITION_ARGUMENTS = ("SkipWhen", "SkipUnless")
RUN_MODE_STATEMENTS: tuple[tuple[bytes, bytes, RunMode], ...] = (
    (b"Assert.", rb"Assert\.(?:Ignore|Inconclusive|Skip)\(", "skip"),
)
