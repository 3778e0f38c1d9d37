"""Agent instruction files, such as AGENTS.md."""
