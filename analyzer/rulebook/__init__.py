"""Loads rules/ and the user's --config."""
