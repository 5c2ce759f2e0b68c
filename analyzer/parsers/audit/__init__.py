"""Audit events of every shape, decoded into columns. `decode` says which way a line takes."""
