"""The records that every layer shares. No I/O, and no logic beyond derived values."""
