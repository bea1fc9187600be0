version: 1
models:
  campus-gpt:
    tokenizer: o200k_base
    context_window: 8192
    framing: {request: 3, message: 4}
    price: {input: 0.5, output: 1.5, batch: {input: 0.25, output: 0.75}}
