"""A report in; text out. Each module renders one format, and keeps input text inert in it."""
