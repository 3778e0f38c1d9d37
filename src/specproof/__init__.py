"""Trace acceptance criteria to tests and results."""

__version__ = "0.2.0"
