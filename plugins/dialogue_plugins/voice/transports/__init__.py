"""Where a caller's sound comes from, and where the bot's goes."""
