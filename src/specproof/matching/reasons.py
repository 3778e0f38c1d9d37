"""Messages for a test whose source alone shows that it cannot pass."""

SOURCE_REASONS = frozendict(
    skip="its source skips it",
    todo="its source marks it as todo",
    xfail="its source expects it to fail",
    shadowed="a later definition of the same name replaces it; rename one of them",
    uncollected="no runner collects its class, and no class that is collected inherits from it",
)
