"""The input tokens that a provider bills for a request in a batch file."""
