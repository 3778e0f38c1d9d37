"""One package for each programming language."""
