"""Mutation reports, and the verdict that they give each criterion."""
