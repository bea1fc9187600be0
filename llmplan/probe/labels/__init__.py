"""How likely a model finds each label of a codebook: the `probe labels` command."""
