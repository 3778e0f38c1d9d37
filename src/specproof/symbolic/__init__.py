"""Symbolic evaluation of test code."""
