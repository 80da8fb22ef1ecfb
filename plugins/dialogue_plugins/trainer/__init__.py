"""`dialogue train` and `dialogue evaluate`, for any plugin that has those hooks."""
