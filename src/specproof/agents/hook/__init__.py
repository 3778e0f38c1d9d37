"""The hook that coding agents call before a tool runs."""
