"""Symbols of test code, and their dependencies."""
