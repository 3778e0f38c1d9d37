"""Settings, files, git and the cache."""
