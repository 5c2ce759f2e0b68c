"""Byte streams in; numbered records out: encodings, lines, documents, envelopes and prefixes."""
