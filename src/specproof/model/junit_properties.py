"""Names of the JUnit properties that the pytest plugin writes."""

FILE_PROPERTY = "specproof.file"
LINE_PROPERTY = "specproof.line"
PARTIAL_PASS_PROPERTY = "specproof.partial_pass"
"""The test and one of its subtests passed, though pytest writes the skip of another."""
