"""Tag suggestions for untagged tests."""
