"""Output formats of findings, one module for each."""

FORMATS = {
    "text": ".txt",
    "json": ".json",
    "github": ".txt",
    "sarif": ".sarif",
    "gitlab": ".json",
    "junit": ".xml",
    "markdown": ".md",
}
"""Each format's default extension. An extension selects the first format that has it."""
