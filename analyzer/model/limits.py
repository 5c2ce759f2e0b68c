"""Bounds on hostile or broken input. docs/inputs.md lists them for users."""

MIB = 1 << 20

LINE_BYTES = 16 * MIB
JSON_DEPTH = 200
JSON_WINDOW_BYTES = 32 * MIB  # a larger document is read element by element
YAML_BYTES = 256 * MIB
YAML_INDENT = 1000
ARCHIVE_DEPTH = 8
ARCHIVE_HEADER_BYTES = MIB
EXPANSION_RATIO = 500
EXPANSION_FREE_BYTES = 256 * MIB  # the ratio applies beyond this much
DECOMPRESSOR_BYTES = 256 * MIB
QUOTE_CHARS = 700
