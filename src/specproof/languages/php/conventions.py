"""The test names, attributes and skip calls of PHPUnit."""

from specproof.model.sources import RunMode

TEST_METHOD_PREFIX = "test"
TEST_ATTRIBUTE = "Test"
TEST_DOC_TAG = "test"
DISPLAY_NAME_ATTRIBUTE = "TestDox"
PARAMETRIZING_ATTRIBUTE_PREFIXES = ("DataProvider", "TestWith")
PARAMETRIZING_DOC_TAGS = frozenset({"dataProvider", "testWith"})
RUN_MODE_STATEMENTS: tuple[tuple[bytes, bytes, RunMode], ...] = (
    (b"markTestSkipped", rb"(?:\$this->|\w+::)markTestSkipped\(", "skip"),
    (b"markTestIncomplete", rb"(?:\$this->|\w+::)markTestIncomplete\(", "todo"),
)
