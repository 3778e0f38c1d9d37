"""`rename`: changes an id or a spec key everywhere."""
