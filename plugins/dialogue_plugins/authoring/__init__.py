"""`dialogue plugins`: scaffold, list and check plugins."""
