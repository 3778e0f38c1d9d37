"""One module for each spec dialect.

Each has `parse_dialect(document, candidates)`, which returns the items with their ids assigned,
or None if `document` is in another dialect.
"""
