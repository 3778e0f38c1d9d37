"""JUnit XML parsing."""
