"""The test attributes of Rust, tokio, rstest, test-case, proptest and quickcheck."""

TEST_ATTRIBUTE_PATTERN = r"(?:\w+_)?test|rstest|proptest|test_case|test_matrix|quickcheck"
PARAMETRIZING_ATTRIBUTES = frozenset({"case", "test_case", "test_matrix"})
PROPERTY_TEST_MACRO = "proptest"
SKIP_ATTRIBUTE = "ignore"
