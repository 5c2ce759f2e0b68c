"""The jobs beside `analyze`: query, compare and batch."""
