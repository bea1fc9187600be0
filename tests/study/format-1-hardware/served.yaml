# llmplan 0.1.0 made the locks in this folder, with overheads that have changed since.
version: 1
design: {documents: 100k, tokens_per_document: 900, output_tokens: 50, reasoning_tokens: 0}
memory: {models: [gemma-3-27b], gpu: a100-80gb, context: 32k}
hours: {models: [gemma-3-27b], gpu: a100-80gb, usd_per_gpu_hour: 2}
