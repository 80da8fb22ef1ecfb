"""Turns a Rasa 2 or 3 project into examples and flows, and says what it left behind."""
