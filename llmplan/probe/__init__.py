"""How an open model behaves on the researcher's own text: the `probe` commands.

`checkpoint` finds a model's files, `fit` says whether it fits the `devices`, and `network` loads
it. `documents` reads the corpus. Each command then has a module or a folder of its own.

PyTorch is an extra and slow to import, so every module imports it inside its functions.
"""
