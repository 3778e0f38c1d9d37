"""The skip markers of the Gherkin runners."""

SKIP_TAGS = frozenset({"@skip", "@ignore", "@disabled"})
