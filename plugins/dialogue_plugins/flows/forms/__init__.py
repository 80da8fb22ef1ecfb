"""Filling a form from what the user says."""
