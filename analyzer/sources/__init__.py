"""Paths, URLs, archives and compression in; named byte streams out."""
