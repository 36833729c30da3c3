"""What the readers refuse as too large. docs/formats.md lists these."""

# Characters in one line, row, XML record or JSON value. A long novel has 3 million.
MAX_RECORD = 64_000_000
# Levels of a nested JSON tree. libxml2 applies the same limit to XML elements.
MAX_NESTING = 256
# Excel has 16,384.
MAX_COLUMNS = 100_000
# A workbook's texts are unpacked into memory.
MAX_WORKBOOK_BYTES = 2_000_000_000
# Archives inside archives, as when a browser compresses a .gz file again.
MAX_WRAPPINGS = 3

RECORD_TOO_LONG = f"a record is longer than the limit of {MAX_RECORD:,} characters"
NESTED_TOO_DEEP = f"the nesting is deeper than the limit of {MAX_NESTING} levels"
