"""String utilities with no project knowledge."""
