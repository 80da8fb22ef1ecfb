"""Readers for labelled examples and for conversations."""
