"""Reading and checking flow files."""
