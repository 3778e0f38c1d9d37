"""Parses Markdown files into specs, using one document tree and one module for each dialect."""
