"""The language server, which presents `specproof.api` to editors."""
