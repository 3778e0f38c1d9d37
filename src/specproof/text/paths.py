"""String operations on relative paths with forward slashes. Faster than `posixpath`."""


def get_parent_directory(path: str) -> str:
    """Return `a/b` for `a/b/c.py`, and an empty string for a `path` in the root directory."""
    return path.rpartition("/")[0]


def get_file_name(path: str) -> str:
    """Return `c.py` for `a/b/c.py`."""
    return path.rpartition("/")[2]
