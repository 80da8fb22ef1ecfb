"""Bridges between speech recognisers and a running bot."""
