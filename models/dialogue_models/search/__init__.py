"""Finding the entry of an FAQ sheet that answers a text, by words and by meaning."""
