"""Findings in; a Report out."""
