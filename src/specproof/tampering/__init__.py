"""Finds changes that make tests pass without implementing the behaviour."""
