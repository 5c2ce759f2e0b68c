"""Audit events, decoded in polars."""
