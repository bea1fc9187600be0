"""`cost` on batch files: each line is priced as it stands, whoever wrote it."""
