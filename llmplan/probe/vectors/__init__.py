"""Texts as vectors: `probe similar`, `probe analogy` and `probe project`.

A `VectorModel` is `word_counts`, a file of `word_vectors`, or a network, whose vectors are
`contextual` or `static`. `choose` finds it by its name, and `cosine` compares its vectors.
"""
