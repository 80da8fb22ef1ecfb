"""Tokenizers whose offsets point into the text as the user sent it."""
