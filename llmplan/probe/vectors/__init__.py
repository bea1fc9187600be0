"""Texts as vectors: the `similar`, `analogy` and `project` commands."""
