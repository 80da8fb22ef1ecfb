"""The built-in plugins and commands."""
