"""Limits, set above what people really bring, so that a runaway file is refused quickly."""

# Characters in a document, and bytes in a line.
MAX_DOCUMENT = 100_000_000
# Unpacked bytes of a file that its format makes us hold whole, such as a workbook.
MAX_IN_MEMORY = 1_000_000_000
# Unpacked bytes of a member of an archive, which is streamed.
MAX_MEMBER = 20_000_000_000
# Tags in one XML, HTML or Word document, each of which takes over 100 bytes in memory.
MAX_TAGS = 4_000_000
# Values of the --by column, each of which gets its own histogram and its own row.
MAX_GROUPS = 100_000
# Rows times columns of a worksheet, which is held as one block, blank cells and all.
MAX_CELLS = 50_000_000
