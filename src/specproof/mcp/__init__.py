"""The MCP server, a read-only view of `specproof.api` for coding agents."""
