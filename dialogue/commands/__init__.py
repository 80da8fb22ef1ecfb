"""The commands that need no built-in plugin."""
