"""Reviews a change: weakened tests, policy violations, and the rounds of `review --loop`."""
