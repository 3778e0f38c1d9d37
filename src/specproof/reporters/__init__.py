"""Output formats. Each returns text and prints nothing."""
