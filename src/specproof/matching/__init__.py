"""Matching of JUnit test cases to test definitions. No I/O."""
