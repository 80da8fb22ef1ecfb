"""Loading plugins, and calling them wherever they run."""
