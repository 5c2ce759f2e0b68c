"""The jobs beside `analyze`: timeline, query, compare, batch and collect."""
