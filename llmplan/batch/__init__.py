"""`requests` and `bill`: writing the requests that were priced, and reading what they cost."""
