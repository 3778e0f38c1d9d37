"""Reduces tests to what they assert, and compares that with the values of their criteria."""
