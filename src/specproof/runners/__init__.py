"""Language-neutral test runner support."""
