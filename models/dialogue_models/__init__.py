"""Networks, their training and their export. Knows nothing of the bus or of plugins."""
