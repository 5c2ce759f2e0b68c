"""Observations in; one account of actors, locks, terms and writes out."""
