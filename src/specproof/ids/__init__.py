"""The grammar of item ids."""
