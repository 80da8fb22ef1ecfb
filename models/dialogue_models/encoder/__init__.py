"""The Japanese and English sentence encoder that comes with the package (see README.md)."""
