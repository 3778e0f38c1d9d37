"""Output formats of the matrix, one module for each."""

FORMATS = {"terminal": ".txt", "markdown": ".md", "html": ".html", "csv": ".csv", "json": ".json"}
"""Each format's default extension."""
