"""Use cases: options in, result object out."""
