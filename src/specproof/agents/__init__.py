"""Integration with coding agents."""
