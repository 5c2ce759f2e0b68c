"""Analyses many runs, and ranks the faults that recur across them."""
