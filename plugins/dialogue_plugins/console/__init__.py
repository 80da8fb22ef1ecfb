"""The bot in a terminal, and at the end of a pipe."""
