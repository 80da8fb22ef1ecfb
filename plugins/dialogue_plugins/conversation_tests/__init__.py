"""Conversations with expected replies, played to the real bot."""
