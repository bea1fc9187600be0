# llmplan 0.1.0 made the locks in this folder, with overheads that have changed since.
version: 1
design: {documents: 100k, tokens_per_document: 300, output_tokens: 50, reasoning_tokens: 0}
memory: {models: [mistral-7b-v0.1], gpu: m3-max-64gb, weights: q4_k_m, context: 32k}
hours: {models: [gpt-oss-20b], gpu: m3-max-64gb, tokens_per_second: 900}
