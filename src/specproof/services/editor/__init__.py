"""Queries on a project with unsaved files, for the language server."""
