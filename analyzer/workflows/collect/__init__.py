"""Gathers evidence from a live cluster into one archive, through the user's own kubectl."""
