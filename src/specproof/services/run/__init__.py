"""`run`: starts the project's test runners, and gates on their reports."""
