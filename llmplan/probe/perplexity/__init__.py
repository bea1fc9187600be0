"""How surprising a corpus is to a model: the `probe perplexity` command."""
