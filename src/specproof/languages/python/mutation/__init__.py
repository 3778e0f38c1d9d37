"""Mutation testing of Python code under pytest."""
