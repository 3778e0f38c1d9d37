"""Linking of tags to spec items. No I/O."""
