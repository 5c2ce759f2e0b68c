"""Pod logs: polars finds the few lines that matter, and Python reads those."""
