"""Matrix to findings. A rule's docstring is its manual page."""
