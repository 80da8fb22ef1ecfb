"""What a plugin sees: the hooks, and the values that they take and return."""
