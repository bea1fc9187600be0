# llmplan's facts: hosted models and their prices, open models, GPUs and published scaling laws.
# docs/catalogue.md explains every key. A key that is left out is unknown: never fill it from memory.
#
# Prices are US dollars per million tokens. Prices and windows are as transcribed by genai-prices
# 0.4.0, limits and retirement dates by litellm 1.114.2, and knowledge cutoffs by models.dev.
# Framing is fitted to the usage that providers returned in the test recordings of pydantic-ai,
# ruby_llm, chatlas, ellmer and llm.
#
# Efforts and refused settings are from litellm 1.114.2 (its model map and its request code) and the
# model profiles of pydantic-ai 2.82.0, and otherwise from these:
# - `max` on GPT-5.6: OpenAI's error, as quoted in experientiallabs/experiential, issue 764.
# - Claude's defaults: docs.apiyi.com/en/live/2026-11/claude-thinking-guide-refresh.
# - Gemini's defaults: the table at ai.google.dev/gemini-api/docs/thinking, as others quote it.
# - DeepSeek: api-docs.deepseek.com/guides/thinking_mode.
# - Grok: xAI's list of models on 2026-10-01, as copied in the tests of the crate mindfork 0.17.0.
# - Groq's Qwen: the reference page of langchain-groq on `reasoning_effort`.
# An entry with `answered_by` has the efforts of the model that answers, and its own under
# `before_retiring`.
version: 1

default_models:
  [gpt-5.6-luna, gpt-5.4-mini, gpt-5.4, claude-haiku-5-5, claude-sonnet-5-5, gemini-3.8-flash]

# A provider's rules hold for all its models, unless a model gives the same key.
providers:
  openai:
    source: https://developers.openai.com/api/docs/pricing
    checked: 2026-12-25
    framing:
      request: 2
      message: 4
      assistant: 2  # from GPT-5 on
      schema_in_system: true
      json_schema: {tokens: 0, low: -4, high: 8}  # exact on 39 of 42; its name may be longer
      # The rules for tools, here and for Claude, are fitted to the requests that pydantic-ai,
      # ruby_llm, chatlas and ellmer recorded.
      tools_in_system: true
      tools: {tokens: 0, low: -8, high: 8}  # within this on 115 of 124
      tools_on_chat: 80  # from GPT-5 on
    cache: {min_prefix: 1024, round_to: 128}
    batch_file: {requests: 50000, megabytes: 200}
  anthropic:
    source: https://platform.claude.com/docs/en/about-claude/pricing
    checked: 2026-12-25
    tokenizer: claude-v4.7
    framing:
      request: 6
      assistant: {tokens: 4, high: 6}  # 4 in the one recording of Sonnet 5, 6 up to Claude 4.6
      thinking: {tokens: 29, low: 0}  # 28 or 29 with a thinking budget, none if adaptive
      json_schema: {tokens: 132, low: 123, high: 225}  # up to 141, but 225 for one long schema
      # The points are Sonnet 5's. The ranges reach those of 4.6, and as far below.
      tools: {tokens: 365, low: 230, high: 500}
      forced_tools: {tokens: 495, low: 395, high: 595}
    max_choices: 1
    refused: {seed: always}
    cache: {mode: marked}
    batch_file: {requests: 100000, megabytes: 256}
  google:
    source: https://ai.google.dev/gemini-api/docs/pricing
    checked: 2026-12-25
    tokenizer: gemini
    framing: {request: 0, message: 1, in_batch: -1, json_schema: free}
    cache: {mode: implicit, min_prefix: 4096}
    batch_file: {megabytes: 2000}
  mistral:
    source: https://mistral.ai/pricing
    checked: 2026-12-25
    framing: {request: {tokens: 15, low: 3, high: 20}}
  deepseek:
    source: https://api-docs.deepseek.com/quick_start/pricing
    checked: 2026-12-25
    framing: {request: {tokens: 4, low: 3, high: 85}}  # about 83 in some recordings
    max_choices: 1
  xai:
    source: https://api.x.ai/v1/language-models
    checked: 2026-12-25
  groq:
    checked: 2026-12-25
    max_choices: 1
  together:
    source: https://api.together.ai/v1/models
    checked: 2026-12-25
  fireworks:
    source: https://api.fireworks.ai/v1/serverless/models?format=nested
    checked: 2026-12-25

# Mean tokens in a run, by kind of answer. A family's keys are laid over those of `general`.
# scripts/fit_lengths.py writes this section, and docs/answers.md gives the method.
lengths:
  general:
    answer:
      label: 2 (1 to 6)
      json: 34 (4 to 1300)
      explanation: 150 (24 to 900)
      text: 310 (90 to 1400)
      any: 100 (1 to 840)
    reasoning:
      label: 310 (0 to 4100)
      json: 760 (0 to 10000)
      explanation: 620 (0 to 8200)
      text: 970 (0 to 13000)
      any: 610 (0 to 8200)
    per_level: 2
  GPT-5:
    recorded_on: [gpt-5]
    hidden: 9
    reasoning:
      label: 390 (64 to 2400)
      json: 970 (160 to 5900)
      explanation: 780 (130 to 4800)
      text: 1200 (200 to 7500)
      any: 780 (120 to 5000)
  GPT-5 mini:
    recorded_on: [gpt-5-mini]
    hidden: 9
    reasoning:
      label: 100 (17 to 640)
      json: 260 (43 to 1600)
      explanation: 210 (34 to 1300)
      text: 330 (54 to 2000)
      any: 210 (32 to 1400)
  GPT-5 nano:
    recorded_on: [gpt-5-nano]
    hidden: 9
    reasoning:
      label: 840 (140 to 5100)
      json: 2100 (340 to 13000)
      explanation: 1700 (280 to 10000)
      text: 2600 (430 to 16000)
      any: 1700 (260 to 11000)
  GPT-5.1 and later:
    recorded_on: [gpt-5.5]
    hidden: 6
    reasoning:
      label: 140 (22 to 830)
      json: 340 (55 to 2000)
      explanation: 270 (45 to 1700)
      text: 430 (70 to 2600)
      any: 270 (41 to 1800)
  Gemini:
    recorded_on: [gemini-2.5-flash, gemini-3-pro-preview]
    reasoning:
      label: 610 (100 to 3700)
      json: 1500 (250 to 9200)
      explanation: 1200 (200 to 7500)
      text: 1900 (320 to 12000)
      any: 1200 (190 to 7900)
  OpenAI o-series:
    recorded_on: [o3, o4-mini]
    hidden: 19
    reasoning:
      label: 310 (50 to 1900)
      json: 760 (120 to 4600)
      explanation: 610 (100 to 3700)
      text: 960 (160 to 5900)
      any: 610 (93 to 4000)

models:
  # OpenAI
  gpt-6.2-astra:
    provider: openai
    framing: {request: {tokens: 2, low: 0, high: 20}}  # assumed to be GPT-5's
    cache: {mode: marked, round_to: 1}
    context_window: 1050000
    max_input: 922000
    max_output: 128000
    reasoning: by_default
    efforts: [low, medium, high, xhigh, max]
    refused: {temperature: always, top_p: always}
    lengths: GPT-5.1 and later
    price:
      input: 8
      output: 40
      cache_read: 0.4
      cache_write: 10
      batch: {input: 4, output: 20, cache_read: 0.2, cache_write: 5}
      long:
        above: 272000
        input: 16
        output: 60
        cache_read: 0.8
        cache_write: 20
        batch: {input: 8, output: 30, cache_read: 0.4, cache_write: 10}
  gpt-6.2-sol:
    provider: openai
    framing: {request: {tokens: 2, low: 0, high: 20}}  # assumed to be GPT-5's
    cache: {mode: marked, round_to: 1}
    context_window: 1050000
    max_input: 922000
    max_output: 128000
    reasoning: by_default
    efforts: [low, medium, high, xhigh, max]
    refused: {temperature: always, top_p: always}
    lengths: GPT-5.1 and later
    price:
      input: 2
      output: 10
      cache_read: 0.1
      cache_write: 2.5
      batch: {input: 1, output: 5, cache_read: 0.05, cache_write: 1.25}
      long:
        above: 272000
        input: 4
        output: 15
        cache_read: 0.2
        cache_write: 5
        batch: {input: 2, output: 7.5, cache_read: 0.1, cache_write: 2.5}
  gpt-6.1-terra:
    provider: openai
    framing: {request: {tokens: 2, low: 0, high: 20}}  # assumed to be GPT-5's
    cache: {mode: marked, round_to: 1}
    context_window: 1050000
    max_input: 922000
    max_output: 128000
    reasoning: true
    default_effort: medium
    efforts: [none, low, medium, high, xhigh, max]
    refused: {temperature: while_reasoning, top_p: while_reasoning}
    lengths: GPT-5.1 and later
    price:
      input: 1
      output: 5
      cache_read: 0.05
      cache_write: 1.25
      batch: {input: 0.5, output: 2.5, cache_read: 0.025, cache_write: 0.625}
      long:
        above: 272000
        input: 2
        output: 7.5
        cache_read: 0.1
        cache_write: 2.5
        batch: {input: 1, output: 3.75, cache_read: 0.05, cache_write: 1.25}
  gpt-6-luna:
    provider: openai
    framing: {request: {tokens: 2, low: 0, high: 20}}  # assumed to be GPT-5's
    cache: {mode: marked, round_to: 1}
    context_window: 1050000
    max_input: 922000
    max_output: 128000
    reasoning: true
    default_effort: medium
    efforts: [none, low, medium, high, xhigh, max]
    refused: {temperature: while_reasoning, top_p: while_reasoning}
    lengths: GPT-5.1 and later
    price:
      input: 0.1
      output: 0.5
      cache_read: 0.01
      cache_write: 0.125
      batch: {input: 0.05, output: 0.25, cache_read: 0.005, cache_write: 0.0625}
      long:
        above: 272000
        input: 0.2
        output: 0.75
        cache_read: 0.02
        cache_write: 0.25
        batch: {input: 0.1, output: 0.375, cache_read: 0.01, cache_write: 0.125}
  gpt-5.6-sol:
    provider: openai
    aliases: [gpt-5.6]
    tokenizer: o200k_base
    cache: {mode: marked, round_to: 1}
    context_window: 1050000
    max_input: 922000
    max_output: 128000
    reasoning: true
    default_effort: medium
    efforts: [none, low, medium, high, xhigh, max]
    refused: {temperature: while_reasoning, top_p: while_reasoning}
    lengths: GPT-5.1 and later
    knowledge_cutoff: 2026-02-16
    price:
      input: 5
      output: 30
      cache_read: 0.5
      cache_write: 6.25
      batch: {input: 2.5, output: 15, cache_read: 0.25, cache_write: 3.125}
      long:
        above: 272000
        input: 10
        output: 45
        cache_read: 1
        cache_write: 12.5
        batch: {input: 5, output: 22.5, cache_read: 0.5, cache_write: 6.25}
    price_before:
      2026-08-21:
        input: 5
        output: 30
        cache_read: 0.5
        cache_write: 6.25
        long: {above: 272000, input: 10, output: 45, cache_read: 1, cache_write: 12.5}
      2026-12-01:
        input: 4
        output: 20
        cache_read: 0.4
        cache_write: 5
        batch: {input: 2, output: 10, cache_read: 0.2, cache_write: 2.5}
        long:
          above: 272000
          input: 8
          output: 30
          cache_read: 0.8
          cache_write: 10
          batch: {input: 4, output: 15, cache_read: 0.4, cache_write: 5}
  gpt-5.6-luna:
    provider: openai
    tokenizer: o200k_base
    cache: {mode: marked, round_to: 1}
    context_window: 1050000
    max_input: 922000
    max_output: 128000
    reasoning: true
    default_effort: medium
    efforts: [none, low, medium, high, xhigh, max]
    refused: {temperature: while_reasoning, top_p: while_reasoning}
    lengths: GPT-5.1 and later
    knowledge_cutoff: 2026-02-16
    price:
      input: 0.2
      output: 1.2
      cache_read: 0.02
      cache_write: 0.25
      batch: {input: 0.1, output: 0.6, cache_read: 0.01, cache_write: 0.125}
      long:
        above: 272000
        input: 0.4
        output: 1.8
        cache_read: 0.04
        cache_write: 0.5
        batch: {input: 0.2, output: 0.9, cache_read: 0.02, cache_write: 0.25}
    price_before:
      2026-07-30:
        input: 1
        output: 6
        cache_read: 0.1
        cache_write: 1.25
        long: {above: 272000, input: 2, output: 9, cache_read: 0.2, cache_write: 2.5}
  gpt-5.5:
    provider: openai
    aliases: [gpt-5.5-2026-04-23]
    tokenizer: o200k_base
    context_window: 1000000
    max_input: 1050000
    max_output: 128000
    reasoning: true
    default_effort: medium
    efforts: [none, low, medium, high, xhigh]
    refused: {temperature: while_reasoning, top_p: while_reasoning}
    lengths: GPT-5.1 and later
    knowledge_cutoff: 2025-12-01
    price:
      input: 5
      output: 30
      cache_read: 0.5
      batch: {input: 2.5, output: 15, cache_read: 0.25}
      long:
        above: 272000
        input: 10
        output: 45
        cache_read: 1
        batch: {input: 5, output: 22.5, cache_read: 0.5}
  gpt-5.4:
    provider: openai
    framing: {assistant: {tokens: 2, high: 6}}  # 6 in two recordings of chat completions
    aliases: [gpt-5.4-2026-03-05]
    tokenizer: o200k_base
    context_window: 1050000
    max_input: 1050000
    max_output: 128000
    reasoning: true
    default_effort: none
    efforts: [none, low, medium, high, xhigh]
    refused: {temperature: while_reasoning, top_p: while_reasoning}
    lengths: GPT-5.1 and later
    knowledge_cutoff: 2025-08-31
    price:
      input: 2.5
      output: 15
      cache_read: 0.25
      batch: {input: 1.25, output: 7.5, cache_read: 0.13}
      long:
        above: 272000
        input: 5
        output: 22.5
        cache_read: 0.5
        batch: {input: 2.5, output: 11.25, cache_read: 0.25}
  gpt-5.4-mini:
    provider: openai
    aliases: [gpt-5.4-mini-2026-03-17]
    tokenizer: o200k_base
    context_window: 400000
    max_input: 272000
    max_output: 128000
    reasoning: true
    default_effort: none
    efforts: [none, low, medium, high, xhigh]
    refused: {temperature: while_reasoning, top_p: while_reasoning}
    lengths: GPT-5.1 and later
    knowledge_cutoff: 2025-08-31
    price:
      input: 0.75
      output: 4.5
      cache_read: 0.075
      batch: {input: 0.375, output: 2.25, cache_read: 0.0375}
  gpt-5.4-nano:
    provider: openai
    aliases: [gpt-5.4-nano-2026-03-17]
    tokenizer: o200k_base
    context_window: 400000
    max_input: 272000
    max_output: 128000
    reasoning: true
    default_effort: none
    efforts: [none, low, medium, high, xhigh]
    refused: {temperature: while_reasoning, top_p: while_reasoning}
    lengths: GPT-5.1 and later
    knowledge_cutoff: 2025-08-31
    retires: 2027-04-01
    price:
      input: 0.2
      output: 1.25
      cache_read: 0.02
      batch: {input: 0.1, output: 0.625, cache_read: 0.01}
  gpt-5:
    provider: openai
    aliases: [gpt-5-2025-08-07]
    tokenizer: o200k_base
    context_window: 400000
    max_input: 272000
    max_output: 128000
    reasoning: true
    default_effort: medium
    efforts: [minimal, low, medium, high]
    refused: {temperature: always, top_p: always}
    lengths: GPT-5
    knowledge_cutoff: 2024-09-30
    retires: 2026-12-11
    price:
      input: 1.25
      output: 10
      cache_read: 0.125
      batch: {input: 0.625, output: 5, cache_read: 0.0625}
  gpt-5-mini:
    provider: openai
    aliases: [gpt-5-mini-2025-08-07]
    tokenizer: o200k_base
    context_window: 400000
    max_input: 272000
    max_output: 128000
    reasoning: true
    default_effort: medium
    efforts: [minimal, low, medium, high]
    refused: {temperature: always, top_p: always}
    lengths: GPT-5 mini
    knowledge_cutoff: 2024-05-30
    retires: 2026-12-11
    price:
      input: 0.25
      output: 2
      cache_read: 0.025
      batch: {input: 0.125, output: 1, cache_read: 0.0125}
  gpt-5-nano:
    provider: openai
    aliases: [gpt-5-nano-2025-08-07]
    tokenizer: o200k_base
    context_window: 400000
    max_input: 272000
    max_output: 128000
    reasoning: true
    default_effort: medium
    efforts: [minimal, low, medium, high]
    refused: {temperature: always, top_p: always}
    lengths: GPT-5 nano
    knowledge_cutoff: 2024-05-30
    retires: 2026-12-11
    price:
      input: 0.05
      output: 0.4
      cache_read: 0.005
      batch: {input: 0.025, output: 0.2, cache_read: 0.0025}
  gpt-4.1:
    provider: openai
    aliases: [gpt-4.1-2025-04-14]
    tokenizer: o200k_base
    framing: {request: 3, assistant: 0, tools_on_chat: 0}
    cache: {in_batch: false}
    context_window: 1000000
    max_input: 1047576
    max_output: 32768
    reasoning: false
    knowledge_cutoff: 2024-04
    retires: 2027-01-14
    price:
      input: 2
      output: 8
      cache_read: 0.5
      batch: {input: 1, output: 4, cache_read: 0.5}
  gpt-4.1-mini:
    provider: openai
    aliases: [gpt-4.1-mini-2025-04-14]
    tokenizer: o200k_base
    framing: {request: 3, assistant: 0, tools_on_chat: 0}
    cache: {in_batch: false}
    context_window: 1000000
    max_input: 1047576
    max_output: 32768
    reasoning: false
    knowledge_cutoff: 2024-04
    retires: 2027-01-14
    price:
      input: 0.4
      output: 1.6
      cache_read: 0.1
      batch: {input: 0.2, output: 0.8, cache_read: 0.1}
  gpt-4.1-nano:
    provider: openai
    aliases: [gpt-4.1-nano-2025-04-14]
    tokenizer: o200k_base
    framing: {request: 3, assistant: 0, tools_on_chat: 0}
    cache: {in_batch: false}
    context_window: 1000000
    max_input: 1047576
    max_output: 32768
    reasoning: false
    knowledge_cutoff: 2024-04
    retires: 2026-10-23
    price:
      input: 0.1
      output: 0.4
      cache_read: 0.025
      batch: {input: 0.05, output: 0.2, cache_read: 0.025}
  gpt-4o:
    provider: openai
    aliases: [gpt-4o-2024-08-06, gpt-4o-2024-11-20]
    tokenizer: o200k_base
    framing: {request: 3, assistant: 0, tools_on_chat: 0}
    cache: {in_batch: false}
    context_window: 128000
    max_input: 128000
    max_output: 16384
    reasoning: false
    knowledge_cutoff: 2023-09
    retires: 2027-01-14
    price:
      input: 2.5
      output: 10
      cache_read: 1.25
      batch: {input: 1.25, output: 5, cache_read: 1.25}
  gpt-4o-mini:
    provider: openai
    aliases: [gpt-4o-mini-2024-07-18]
    tokenizer: o200k_base
    framing: {request: 3, assistant: 0, tools_on_chat: 0}
    cache: {in_batch: false}
    context_window: 128000
    max_input: 128000
    max_output: 16384
    reasoning: false
    knowledge_cutoff: 2023-09
    retires: 2027-01-14
    price:
      input: 0.15
      output: 0.6
      cache_read: 0.075
      batch: {input: 0.075, output: 0.3, cache_read: 0.075}
  o3:
    provider: openai
    framing: {assistant: 0, tools_on_chat: 0}
    aliases: [o3-2025-04-16]
    tokenizer: o200k_base
    cache: {in_batch: false}
    context_window: 200000
    max_input: 200000
    max_output: 100000
    reasoning: by_default
    efforts: [low, medium, high]
    refused: {temperature: always, top_p: always}
    lengths: OpenAI o-series
    knowledge_cutoff: 2024-05
    retires: 2026-12-11
    price:
      input: 2
      output: 8
      cache_read: 0.5
      batch: {input: 1, output: 4, cache_read: 0.5}
    price_before:
      2025-06-10: {input: 10, output: 40, cache_read: 0.5}
  gpt-4:
    provider: openai
    aliases: [gpt-4-0613]
    tokenizer: cl100k_base
    framing: {request: 3, assistant: 0, tools_on_chat: 0}
    context_window: 8192
    max_input: 8192
    max_output: 4096
    reasoning: false
    knowledge_cutoff: 2023-11
    retires: 2026-10-23
    source: https://github.com/pydantic/genai-prices
    price:
      input: 30
      output: 60
      batch: {input: 15, output: 30}
  gpt-3.5-turbo:
    provider: openai
    aliases: [gpt-3.5-turbo-0125]
    tokenizer: cl100k_base
    framing: {request: 3, assistant: 0, tools_on_chat: 0}
    context_window: 16385
    max_input: 16385
    max_output: 4096
    reasoning: false
    knowledge_cutoff: 2021-09-01
    retires: 2026-10-23
    price:
      input: 0.5
      output: 1.5
      batch: {input: 0.25, output: 0.75}
  text-embedding-3-small:
    provider: openai
    kind: embedding
    tokenizer: cl100k_base
    context_window: 8192
    max_input: 8191
    knowledge_cutoff: 2024-01
    price:
      input: 0.02
      batch: {input: 0.01}  # as litellm has it
  text-embedding-3-large:
    provider: openai
    kind: embedding
    tokenizer: cl100k_base
    context_window: 8192
    max_input: 8191
    knowledge_cutoff: 2024-01
    price:
      input: 0.13
      batch: {input: 0.065}  # as litellm has it

  # Anthropic
  claude-fable-5-2:
    provider: anthropic
    cache: {min_prefix: 512}
    context_window: 1000000
    max_input: 1000000
    max_output: 128000
    reasoning: true
    default_effort: high
    efforts: [low, medium, high, xhigh, max]
    refused: {temperature: always, top_p: always}
    framing: {thinking: 0}  # it thinks adaptively
    price:
      input: 8
      output: 40
      cache_read: 0.2
      cache_write: 10
      cache_write_1h: 16
      batch: {input: 4, output: 20, cache_read: 0.1, cache_write: 5}
  claude-opus-5-5:
    provider: anthropic
    aliases: [claude-opus-5.5]
    cache: {min_prefix: 512}
    context_window: 1000000
    max_input: 1000000
    max_output: 128000
    reasoning: true
    default_effort: medium
    efforts: [low, medium, high, xhigh, max]
    refused: {temperature: always, top_p: always}
    framing: {thinking: 0}  # it thinks adaptively
    price:
      input: 4
      output: 20
      cache_read: 0.2
      cache_write: 5
      cache_write_1h: 8
      batch: {input: 2, output: 10, cache_read: 0.1, cache_write: 2.5}
  claude-sonnet-5-5:
    provider: anthropic
    aliases: [claude-sonnet-5.5]
    cache: {min_prefix: 512}
    context_window: 1000000
    max_input: 1000000
    max_output: 128000
    reasoning: true
    default_effort: high
    efforts: [low, medium, high, xhigh, max]
    refused: {temperature: always, top_p: always}
    framing: {thinking: 0}  # it thinks adaptively
    price:
      input: 2
      output: 10
      cache_read: 0.1
      cache_write: 2.5
      cache_write_1h: 4
      batch: {input: 1, output: 5, cache_read: 0.05, cache_write: 1.25}
  claude-haiku-5-5:
    provider: anthropic
    aliases: [claude-haiku-5.5]
    cache: {min_prefix: 512}
    context_window: 1000000
    max_input: 1000000
    max_output: 128000
    reasoning: by_default
    default_effort: medium
    efforts: [none, low, medium, high, xhigh, max]
    refused: {temperature: always, top_p: always}
    framing: {thinking: 0}  # it thinks adaptively
    source: https://platform.claude.com/docs/en/models/haiku-5-5/overview
    price:
      input: 0.1
      output: 0.5
      cache_read: 0.01
      cache_write: 0.125
      cache_write_1h: 0.2
      batch: {input: 0.05, output: 0.25, cache_read: 0.005, cache_write: 0.0625}
      long:
        above: 100000
        input: 0.5
        output: 2.5
        cache_read: 0.05
        cache_write: 0.625
        cache_write_1h: 1
        batch: {input: 0.25, output: 1.25, cache_read: 0.025, cache_write: 0.3125}
  claude-sonnet-5:
    provider: anthropic
    cache: {min_prefix: 1024}
    context_window: 1000000
    max_input: 1000000
    max_output: 128000
    reasoning: by_default
    default_effort: high
    efforts: [none, low, medium, high, xhigh, max]
    refused: {temperature: always, top_p: always}
    framing: {thinking: 0}  # it thinks adaptively
    knowledge_cutoff: 2026-01-31
    price:
      input: 2
      output: 10
      cache_read: 0.2
      cache_write: 2.5
      cache_write_1h: 4
      batch: {input: 1, output: 5, cache_read: 0.1, cache_write: 1.25}
  claude-opus-4-8:
    provider: anthropic
    aliases: [claude-opus-4.8]
    cache: {min_prefix: 1024}
    context_window: 1000000
    max_input: 1000000
    max_output: 128000
    reasoning: true
    default_effort: none
    efforts: [none, low, medium, high, xhigh, max]
    refused: {temperature: always, top_p: always}
    framing: {thinking: 0}  # it thinks adaptively
    knowledge_cutoff: 2026-01
    price:
      input: 5
      output: 25
      cache_read: 0.5
      cache_write: 6.25
      cache_write_1h: 10
      batch: {input: 2.5, output: 12.5, cache_read: 0.25, cache_write: 3.125}
  claude-sonnet-4-6:
    provider: anthropic
    aliases: [claude-sonnet-4.6]
    tokenizer: claude-v3
    framing:
      request: 7
      assistant: 6
      tools: {tokens: 500, low: 365, high: 595}  # the point is that of most recordings
      forced_tools: {tokens: 595, low: 495, high: 695}
    cache: {min_prefix: 1024}
    context_window: 1000000
    max_input: 1000000
    max_output: 128000
    reasoning: true
    default_effort: none
    efforts: [none, low, medium, high, max]
    refused: {temperature: while_reasoning}
    knowledge_cutoff: 2025-08-31
    price:
      input: 3
      output: 15
      cache_read: 0.3
      cache_write: 3.75
      cache_write_1h: 6
      batch: {input: 1.5, output: 7.5, cache_read: 0.15, cache_write: 1.875}
    price_before:
      2026-03-13:
        input: 3
        output: 15
        cache_read: 0.3
        cache_write: 3.75
        cache_write_1h: 6
        long: {above: 200000, input: 6, output: 22.5, cache_read: 0.6, cache_write: 7.5, cache_write_1h: 12}
  claude-sonnet-4-5:
    provider: anthropic
    aliases: [claude-sonnet-4-5-20250929, claude-sonnet-4.5]
    tokenizer: claude-v3
    framing:
      request: 7
      assistant: 6
      tools: {tokens: 500, low: 365, high: 595}  # the point is that of most recordings
      forced_tools: {tokens: 595, low: 495, high: 695}
    cache: {min_prefix: 1024}
    context_window: 200000
    max_input: 200000
    max_output: 64000
    reasoning: true
    default_effort: none
    refused: {temperature: while_reasoning}
    knowledge_cutoff: 2025-07-31
    retires: 2026-11-30
    price:
      input: 3
      output: 15
      cache_read: 0.3
      cache_write: 3.75
      cache_write_1h: 6
      batch: {input: 1.5, output: 7.5, cache_read: 0.15, cache_write: 1.875}
      long:
        above: 200000
        input: 6
        output: 22.5
        cache_read: 0.6
        cache_write: 7.5
        cache_write_1h: 12
        batch: {input: 3, output: 11.25, cache_read: 0.3, cache_write: 3.75}
  claude-haiku-4-5:
    provider: anthropic
    aliases: [claude-haiku-4-5-20251001, claude-haiku-4.5]
    tokenizer: claude-v3
    framing:
      request: 7
      assistant: 6
      tools: {tokens: 500, low: 365, high: 595}  # the point is that of most recordings
      forced_tools: {tokens: 595, low: 495, high: 695}
    cache: {min_prefix: 4096}
    context_window: 200000
    max_input: 200000
    max_output: 64000
    reasoning: true
    default_effort: none
    refused: {temperature: while_reasoning}
    knowledge_cutoff: 2025-02-28
    price:
      input: 1
      output: 5
      cache_read: 0.1
      cache_write: 1.25
      cache_write_1h: 2
      batch: {input: 0.5, output: 2.5, cache_read: 0.05, cache_write: 0.625}

  # Google
  gemini-4-argon:
    provider: google
    context_window: 1048576
    max_input: 1048576
    max_output: 1048576
    reasoning: true
    default_effort: medium
    efforts: [low, medium, high]
    lengths: Gemini
    retires: 2026-12-15
    price:
      input: 4
      output: 20
      cache_read: 0.2
      batch: {input: 2, output: 10, cache_read: 0.1}
    price_before:
      2026-12-01:
        input: 2
        output: 10
        cache_read: 0.1
        batch: {input: 1, output: 5, cache_read: 0.05}
  gemini-4-carbon:
    provider: google
    context_window: 1048576
    max_input: 1048576
    max_output: 1048576
    reasoning: true
    default_effort: medium
    efforts: [low, medium, high]
    lengths: Gemini
    source: https://aistudio.google.com/docs/pricing#gemini-4-carbon
    price:
      input: 4
      output: 20
      cache_read: 0.2
      batch: {input: 2, output: 10, cache_read: 0.1}
    price_before:
      2026-12-01:
        input: 2
        output: 10
        cache_read: 0.1
        batch: {input: 1, output: 5, cache_read: 0.05}
  gemini-4-neon:
    provider: google
    context_window: 1048576
    max_input: 1048576
    max_output: 1048576
    reasoning: true
    default_effort: high
    efforts: [low, medium, high, xhigh]
    lengths: Gemini
    source: https://aistudio.google.com/docs/pricing#gemini-4-neon
    price:
      input: 3
      output: 15
      cache_read: 0.15
      batch: {input: 1.5, output: 7.5, cache_read: 0.075}
  gemini-4-hydrogen:
    provider: google
    context_window: 1048576
    max_input: 1048576
    max_output: 1048576
    reasoning: true
    default_effort: high
    efforts: [low, medium, high, xhigh]
    lengths: Gemini
    source: https://aistudio.google.com/docs/pricing#gemini-4-hydrogen
    price:
      input: 1.5
      output: 7.5
      cache_read: 0.075
      batch: {input: 0.75, output: 3.75, cache_read: 0.0375}
  gemini-3.8-flash:
    provider: google
    context_window: 1000000
    max_input: 1048576
    max_output: 65536
    reasoning: true
    default_effort: medium
    efforts: [low, medium, high]
    refused: {temperature: always, top_p: always}
    lengths: Gemini
    price:
      input: 0.75
      output: 3.75
      cache_read: 0.075
      batch: {input: 0.375, output: 1.875, cache_read: 0.0375}
    price_from:
      2027-01-01:
        input: 1.5
        output: 7.5
        cache_read: 0.15
        batch: {input: 0.75, output: 3.75, cache_read: 0.075}
  gemini-3.5-flash-lite:
    provider: google
    context_window: 1000000
    max_input: 1048576
    max_output: 65536
    reasoning: true
    default_effort: minimal
    efforts: [minimal, low, medium, high]
    refused: {temperature: always, top_p: always}
    lengths: Gemini
    knowledge_cutoff: 2026-03
    price:
      input: 0.3
      output: 2.5
      cache_read: 0.03
      batch: {input: 0.15, output: 1.25, cache_read: 0.02}
  gemini-3.1-pro-preview:
    provider: google
    max_input: 1048576
    max_output: 65536
    reasoning: true
    default_effort: high
    efforts: [low, medium, high]
    lengths: Gemini
    knowledge_cutoff: 2025-01
    price:
      input: 2
      output: 12
      cache_read: 0.2
      batch: {input: 1, output: 6, cache_read: 0.2}
      long:
        above: 200000
        input: 4
        output: 18
        cache_read: 0.4
        batch: {input: 2, output: 9, cache_read: 0.4}
  gemini-2.5-pro:
    provider: google
    cache: {min_prefix: 2048}
    max_input: 1048576
    max_output: 65536
    reasoning: true
    default_effort: medium
    efforts: [low, medium, high]
    refused: {temperature: always, top_p: always}
    lengths: Gemini
    before_retiring: {reasoning: by_default, efforts: [minimal, low, medium, high]}
    knowledge_cutoff: 2025-01
    retires: 2026-12-01
    answered_by: gemini-3.8-flash  # on the Gemini API, and not on Vertex
    price:
      input: 0.75
      output: 3.75
      cache_read: 0.075
      batch: {input: 0.375, output: 1.875, cache_read: 0.0375}
    price_from:
      2027-01-01:
        input: 1.5
        output: 7.5
        cache_read: 0.15
        batch: {input: 0.75, output: 3.75, cache_read: 0.075}
    price_before:
      2026-12-01:
        input: 1.25
        output: 10
        cache_read: 0.125
        batch: {input: 0.625, output: 5, cache_read: 0.125}
        long:
          above: 200000
          input: 2.5
          output: 15
          cache_read: 0.25
          batch: {input: 1.25, output: 7.5, cache_read: 0.25}
  gemini-2.5-flash:
    provider: google
    cache: {min_prefix: 2048}
    context_window: 1048576
    max_input: 1048576
    max_output: 65536
    reasoning: true
    default_effort: minimal
    efforts: [minimal, low, medium, high]
    refused: {temperature: always, top_p: always}
    lengths: Gemini
    before_retiring: {reasoning: by_default}
    knowledge_cutoff: 2025-01
    retires: 2026-12-01
    answered_by: gemini-3.5-flash-lite  # on the Gemini API, and not on Vertex
    price:
      input: 0.3
      output: 2.5
      cache_read: 0.03
      batch: {input: 0.15, output: 1.25, cache_read: 0.02}
    price_before:
      2026-12-01:
        input: 0.3
        output: 2.5
        cache_read: 0.03
        batch: {input: 0.15, output: 1.25, cache_read: 0.03}
  gemini-2.5-flash-lite:
    provider: google
    cache: {min_prefix: 2048}
    context_window: 1000000
    max_input: 1048576
    max_output: 65536
    reasoning: true
    default_effort: none
    efforts: [none, minimal, low, medium, high]
    lengths: Gemini
    knowledge_cutoff: 2025-01
    price:
      input: 0.1
      output: 0.4
      cache_read: 0.01
      batch: {input: 0.05, output: 0.2, cache_read: 0.01}
  gemini-embedding-2:
    provider: google
    kind: embedding
    context_window: 8192
    max_input: 8192
    knowledge_cutoff: 2025-11
    price:
      input: 0.2
      batch: {input: 0.1}

  # Mistral
  mistral-large-4:
    provider: mistral
    aliases: [mistral-large-4-0]
    context_window: 1048576
    max_input: 1048576
    max_output: 1048576
    reasoning: by_default
    efforts: [low, medium, high]
    source: https://docs.mistral.ai/models/mistral-large-4-0
    price:
      input: 0.7
      output: 2.1
      cache_read: 0.07
      batch: {input: 0.35, output: 1.05, cache_read: 0.035}
    price_before:
      2026-10-20:
        input: 0.68
        output: 2.09
        cache_read: 0.07
        batch: {input: 0.34, output: 1.045, cache_read: 0.035}
      2026-10-29:
        input: 1.36
        output: 4.18
        cache_read: 0.14
        batch: {input: 0.68, output: 2.09, cache_read: 0.07}
  mistral-medium-3-5:
    provider: mistral
    aliases: [mistral-medium-2604, mistral-medium-3.5]
    context_window: 262144
    max_input: 262144
    max_output: 262144
    reasoning: true
    default_effort: none  # by dust-tt/dust, pull request 27613
    efforts: [none, high]
    retires: 2027-04-30
    source: https://docs.mistral.ai/models/model-cards/mistral-medium-3-5-26-04
    price:
      input: 1.5
      output: 7.5
      cache_read: 0.15
      batch: {input: 0.75, output: 3.75, cache_read: 0.075}
  mistral-small-2603:
    provider: mistral
    context_window: 262144
    max_input: 262144
    max_output: 262144
    reasoning: true
    default_effort: none  # as in the recordings of mistral-small-latest
    efforts: [none, high]
    knowledge_cutoff: 2025-06
    source: https://docs.mistral.ai/models/model-cards/mistral-small-4-0-26-03
    price:
      input: 0.15
      output: 0.6
      cache_read: 0.015
      batch: {input: 0.075, output: 0.3, cache_read: 0.0075}
  ministral-8b-2512:
    provider: mistral
    context_window: 262144
    max_input: 262144
    max_output: 262144
    price:
      input: 0.15
      output: 0.15
      cache_read: 0.015
      batch: {input: 0.075, output: 0.075, cache_read: 0.0075}

  # DeepSeek
  deepseek-flash:
    provider: deepseek
    context_window: 1000000
    max_input: 1000000
    max_output: 393216
    reasoning: true
    default_effort: high  # it takes every level, and `none` switches reasoning off
    caution: This is the peak rate; off-peak hours cost half.
    price:
      input: 0.3
      output: 1.2
      cache_read: 0.006
  deepseek-v4-pro:
    provider: deepseek
    context_window: 1000000
    max_input: 1000000
    max_output: 393216
    reasoning: true
    default_effort: high  # it takes every level, and `none` switches reasoning off
    caution: This is the peak rate; off-peak hours cost half.
    price:
      input: 1.32
      output: 3.96
      cache_read: 0.044

  # xAI
  grok-4.7:
    provider: xai
    framing: {request: {tokens: 1208, low: 185, high: 1250}}  # as litellm records it
    context_window: 500000
    max_input: 500000
    max_output: 500000
    reasoning: true
    default_effort: high
    efforts: [low, medium, high, xhigh]
    price:
      input: 2
      output: 6
      cache_read: 0.5
      batch: {input: 1.6, output: 4.8}  # as litellm has it
      long:
        above: 199999
        input: 4
        output: 12
        cache_read: 1
  grok-4.3:
    provider: xai
    framing: {request: {tokens: 192, low: 185, high: 200}}  # 185 of them a hidden prompt
    context_window: 1000000
    max_input: 1000000
    max_output: 1000000
    reasoning: true
    default_effort: low
    efforts: [none, low, medium, high, xhigh]
    price:
      input: 1.25
      output: 2.5
      cache_read: 0.2
      batch: {input: 1, output: 2, cache_read: 0.16}
      long:
        above: 199999
        input: 2.5
        output: 5
        cache_read: 0.4
        batch: {input: 2, output: 4, cache_read: 0.32}

  # Groq
  groq:gpt-oss-120b:
    provider: groq
    open_model: gpt-oss-120b
    api_id: openai/gpt-oss-120b
    aliases: ["groq:openai/gpt-oss-120b"]
    tokenizer: o200k_harmony
    framing: {request: {tokens: 71, low: 64, high: 78}}  # 64 of them a hidden prompt
    context_window: 131072
    max_input: 131072
    max_output: 65536
    reasoning: by_default
    efforts: [low, medium, high]
    source: https://github.com/pydantic/genai-prices
    price:
      input: 0.33
      output: 0.71
      cache_read: 0.17
      batch: {input: 0.165, output: 0.355, cache_read: 0.165}
    price_before:
      2026-12-04:
        input: 0.15
        output: 0.6
        cache_read: 0.075
        batch: {input: 0.075, output: 0.3, cache_read: 0.075}
  groq:gpt-oss-20b:
    provider: groq
    open_model: gpt-oss-20b
    api_id: openai/gpt-oss-20b
    aliases: ["groq:openai/gpt-oss-20b"]
    tokenizer: o200k_harmony
    framing: {request: {tokens: 71, low: 64, high: 78}}  # 64 of them a hidden prompt
    context_window: 131072
    max_input: 131072
    max_output: 65536
    reasoning: by_default
    efforts: [low, medium, high]
    source: https://console.groq.com/docs/model/openai/gpt-oss-20b
    price:
      input: 0.17
      output: 0.36
      cache_read: 0.09
      batch: {input: 0.085, output: 0.18, cache_read: 0.085}
    price_before:
      2026-12-04:
        input: 0.075
        output: 0.3
        cache_read: 0.0375
        batch: {input: 0.0375, output: 0.15, cache_read: 0.0375}
  groq:qwen3.8-27b:
    provider: groq
    open_model: qwen3.8-27b
    api_id: qwen/qwen3.8-27b
    aliases: ["groq:qwen/qwen3.8-27b"]
    context_window: 131072
    max_input: 131072
    max_output: 16384
    reasoning: by_default
    source: https://console.groq.com/docs/model/qwen/qwen3.8-27b
    price:
      input: 0.8
      output: 4

  # Together
  together:llama-3.3-70b:
    provider: together
    open_model: llama-3.3-70b
    api_id: meta-llama/Llama-3.3-70B-Instruct-Turbo
    aliases: ["together:meta-llama/Llama-3.3-70B-Instruct-Turbo"]
    tokenizer: meta-llama/Llama-3.3-70B-Instruct
    max_input: 131072
    max_output: 131072
    reasoning: false
    knowledge_cutoff: 2023-12
    retires: 2026-10-22
    caution: Sources disagree, and litellm has $1.04 for both input and output.
    price:
      input: 0.88
      output: 0.88
  together:qwen3.5-9b:
    provider: together
    open_model: qwen3.5-9b
    api_id: Qwen/Qwen3.5-9B
    aliases: ["together:Qwen/Qwen3.5-9B"]
    tokenizer: Qwen/Qwen3.5-9B
    context_window: 262144
    max_input: 262144
    max_output: 262144
    reasoning: true
    price:
      input: 0.17
      output: 0.25
  together:gpt-oss-120b:
    provider: together
    open_model: gpt-oss-120b
    api_id: openai/gpt-oss-120b
    aliases: ["together:openai/gpt-oss-120b"]
    tokenizer: o200k_harmony
    context_window: 131072
    max_input: 131072
    max_output: 131072
    reasoning: by_default
    efforts: [low, medium, high]
    knowledge_cutoff: 2025-08
    retires: 2026-12-09
    price:
      input: 0.15
      output: 0.6

  # Fireworks
  fireworks:gpt-oss-120b:
    provider: fireworks
    open_model: gpt-oss-120b
    api_id: accounts/fireworks/models/gpt-oss-120b
    aliases: ["fireworks:accounts/fireworks/models/gpt-oss-120b"]
    tokenizer: o200k_harmony
    context_window: 131072
    max_input: 131072
    max_output: 32768
    reasoning: by_default
    efforts: [low, medium, high]
    retires: 2026-11-07
    price:
      input: 0.15
      output: 0.6
      cache_read: 0.015
    price_before:
      2026-10-19: {input: 0.15, output: 0.6, cache_read: 0.014}
  fireworks:qwen3.8-max:
    provider: fireworks
    open_model: qwen3.8-max
    api_id: accounts/fireworks/models/qwen3p8-max
    aliases: ["fireworks:accounts/fireworks/models/qwen3p8-max"]
    max_input: 262144
    reasoning: true
    price:
      input: 2
      output: 6
      cache_read: 0.25

  # Open models. Shapes are from each model's config.json, and parameters from the tensors that
  # transformers 5.27.1 builds for it. docs/memory.md explains `architecture`, and `llmplan models
  # add` writes one. Where `hub_id` is a base model, `tokenizer` names the tuned one that people run.

  # Encoders
  bert-base:
    hub_id: google-bert/bert-base-uncased
    aliases: [bert-base-uncased]
    kind: encoder
    framing: {request: 2}
    context_window: 512
    architecture:
      parameters: 109514298
      hidden: 768
      vocabulary: 30522
      mlp: 3072
      gated: false
      tied: true
      layers:
        - {kind: encoder, count: 12, heads: 12, head_size: 64}
  distilbert-base:
    hub_id: distilbert/distilbert-base-uncased
    aliases: [distilbert-base-uncased]
    kind: encoder
    framing: {request: 2}
    context_window: 512
    architecture:
      parameters: 66985530
      hidden: 768
      vocabulary: 30522
      mlp: 3072
      gated: false
      tied: true
      layers:
        - {kind: encoder, count: 6, heads: 12, head_size: 64}
  roberta-base:
    hub_id: FacebookAI/roberta-base
    kind: encoder
    framing: {request: 2}
    context_window: 512
    architecture:
      parameters: 124697433
      hidden: 768
      vocabulary: 50265
      mlp: 3072
      gated: false
      tied: true
      layers:
        - {kind: encoder, count: 12, heads: 12, head_size: 64}
  xlm-roberta-base:
    hub_id: FacebookAI/xlm-roberta-base
    aliases: [xlm-r, xlm-r-base]
    kind: encoder
    framing: {request: 2}
    context_window: 512
    architecture:
      parameters: 278295186
      hidden: 768
      vocabulary: 250002
      mlp: 3072
      gated: false
      tied: true
      layers:
        - {kind: encoder, count: 12, heads: 12, head_size: 64}
  deberta-v3-base:
    hub_id: microsoft/deberta-v3-base
    kind: encoder
    framing: {request: 2}
    context_window: 512
    architecture:
      parameters: 183831552
      hidden: 768
      vocabulary: 128100
      mlp: 3072
      gated: false
      tied: true
      unfused: [attention, relative_attention]
      layers:
        - {kind: encoder, count: 12, heads: 12, head_size: 64}
  modernbert-base:
    hub_id: answerdotai/ModernBERT-base
    kind: encoder
    framing: {request: 2}
    context_window: 8192
    architecture:
      parameters: 149655232
      hidden: 768
      vocabulary: 50368
      mlp: 1152
      tied: true
      layers:
        - {kind: encoder, count: 8, heads: 12, head_size: 64}
        - {kind: encoder, count: 14, heads: 12, head_size: 64, window: 128}
  multilingual-e5-large:
    hub_id: intfloat/multilingual-e5-large
    kind: encoder
    framing: {request: 2}
    context_window: 512
    architecture:
      parameters: 559890432
      hidden: 1024
      vocabulary: 250002
      mlp: 4096
      gated: false
      tied: true
      layers:
        - {kind: encoder, count: 24, heads: 16, head_size: 64}

  # Encoder-decoders
  bart-large-mnli:
    hub_id: facebook/bart-large-mnli
    kind: encoder-decoder
    framing: {request: 2}
    context_window: 1024
    architecture:
      parameters: 407344131
      hidden: 1024
      vocabulary: 50265
      mlp: 4096
      gated: false
      tied: true
      layers:
        - {kind: encoder, count: 12, heads: 16, head_size: 64}
        - {kind: full, count: 12, heads: 16, head_size: 64}
        - {kind: cross, count: 12, heads: 16, head_size: 64}
  t5-small:
    hub_id: google-t5/t5-small
    kind: encoder-decoder
    framing: {request: 1}
    context_window: 512
    architecture:
      parameters: 60506624
      hidden: 512
      vocabulary: 32128
      mlp: 2048
      gated: false
      tied: true
      layers:
        - {kind: encoder, count: 6, heads: 8, head_size: 64}
        - {kind: full, count: 6, heads: 8, head_size: 64}
        - {kind: cross, count: 6, heads: 8, head_size: 64}
  flan-t5-base:
    hub_id: google/flan-t5-base
    kind: encoder-decoder
    framing: {request: 1}
    context_window: 512
    architecture:
      parameters: 247577856
      hidden: 768
      vocabulary: 32128
      mlp: 2048
      unfused: [gelu]
      layers:
        - {kind: encoder, count: 12, heads: 12, head_size: 64}
        - {kind: full, count: 12, heads: 12, head_size: 64}
        - {kind: cross, count: 12, heads: 12, head_size: 64}

  # Small base models
  distilgpt2:
    hub_id: distilbert/distilgpt2
    tokenizer: gpt2
    kind: base
    framing: {request: 0}
    context_window: 1024
    architecture:
      parameters: 81912576
      hidden: 768
      vocabulary: 50257
      mlp: 3072
      gated: false
      tied: true
      unfused: [gelu]
      layers:
        - {kind: full, count: 6, heads: 12, head_size: 64}
  gpt2:
    hub_id: openai-community/gpt2
    tokenizer: gpt2
    kind: base
    framing: {request: 0}
    context_window: 1024
    architecture:
      parameters: 124439808
      hidden: 768
      vocabulary: 50257
      mlp: 3072
      gated: false
      tied: true
      unfused: [gelu]
      layers:
        - {kind: full, count: 12, heads: 12, head_size: 64}
  gpt2-medium:
    hub_id: openai-community/gpt2-medium
    tokenizer: gpt2
    kind: base
    framing: {request: 0}
    context_window: 1024
    architecture:
      parameters: 354823168
      hidden: 1024
      vocabulary: 50257
      mlp: 4096
      gated: false
      tied: true
      unfused: [gelu]
      layers:
        - {kind: full, count: 24, heads: 16, head_size: 64}
  gpt2-large:
    hub_id: openai-community/gpt2-large
    tokenizer: gpt2
    kind: base
    framing: {request: 0}
    context_window: 1024
    architecture:
      parameters: 774030080
      hidden: 1280
      vocabulary: 50257
      mlp: 5120
      gated: false
      tied: true
      unfused: [gelu]
      layers:
        - {kind: full, count: 36, heads: 20, head_size: 64}
  gpt2-xl:
    hub_id: openai-community/gpt2-xl
    tokenizer: gpt2
    kind: base
    framing: {request: 0}
    context_window: 1024
    architecture:
      parameters: 1557611200
      hidden: 1600
      vocabulary: 50257
      mlp: 6400
      gated: false
      tied: true
      unfused: [gelu]
      layers:
        - {kind: full, count: 48, heads: 25, head_size: 64}
  pythia-160m:
    hub_id: EleutherAI/pythia-160m
    kind: base
    framing: {request: 0}
    context_window: 2048
    architecture:
      parameters: 162322944
      hidden: 768
      vocabulary: 50304
      mlp: 3072
      gated: false
      layers:
        - {kind: full, count: 12, heads: 12, head_size: 64}

  # Llama
  llama-2-7b:
    hub_id: meta-llama/Llama-2-7b-hf
    tokenizer: meta-llama/Llama-2-7b-chat-hf
    aliases: ["llama2:7b", "llama2:latest", meta-llama/Llama-2-7b-chat-hf]
    ollama_weights: q4_0
    context_window: 4096
    architecture:
      parameters: 6738415616
      hidden: 4096
      vocabulary: 32000
      mlp: 11008
      layers:
        - {kind: full, count: 32, heads: 32, head_size: 128}
  llama-3-8b:
    hub_id: meta-llama/Meta-Llama-3-8B
    tokenizer: meta-llama/Meta-Llama-3-8B-Instruct
    aliases: ["llama3:8b", "llama3:latest", meta-llama/Meta-Llama-3-8B-Instruct]
    ollama_weights: q4_0
    context_window: 8192
    architecture:
      parameters: 8030261248
      hidden: 4096
      vocabulary: 128256
      mlp: 14336
      layers:
        - {kind: full, count: 32, heads: 32, kv_heads: 8, head_size: 128}
  llama-3-70b:
    hub_id: meta-llama/Meta-Llama-3-70B
    tokenizer: meta-llama/Meta-Llama-3-70B-Instruct
    aliases: ["llama3:70b", meta-llama/Meta-Llama-3-70B-Instruct]
    ollama_weights: q4_0
    context_window: 8192
    architecture:
      parameters: 70553706496
      hidden: 8192
      vocabulary: 128256
      mlp: 28672
      layers:
        - {kind: full, count: 80, heads: 64, kv_heads: 8, head_size: 128}
  llama-3.1-8b:
    hub_id: meta-llama/Meta-Llama-3.1-8B
    tokenizer: meta-llama/Llama-3.1-8B-Instruct
    aliases:
      - "llama3.1:8b"
      - "llama3.1:latest"
      - meta-llama/Llama-3.1-8B
      - meta-llama/Meta-Llama-3.1-8B-Instruct
      - meta-llama/Llama-3.1-8B-Instruct
    ollama_weights: q4_k_m
    context_window: 131072
    architecture:
      parameters: 8030261248
      hidden: 4096
      vocabulary: 128256
      mlp: 14336
      layers:
        - {kind: full, count: 32, heads: 32, kv_heads: 8, head_size: 128}
  llama-3.1-70b:
    hub_id: meta-llama/Meta-Llama-3.1-70B
    tokenizer: meta-llama/Llama-3.1-70B-Instruct
    aliases:
      - "llama3.1:70b"
      - meta-llama/Llama-3.1-70B
      - meta-llama/Meta-Llama-3.1-70B-Instruct
      - meta-llama/Llama-3.1-70B-Instruct
    ollama_weights: q4_k_m
    context_window: 131072
    architecture:
      parameters: 70553706496
      hidden: 8192
      vocabulary: 128256
      mlp: 28672
      layers:
        - {kind: full, count: 80, heads: 64, kv_heads: 8, head_size: 128}
  llama-3.2-1b:
    hub_id: meta-llama/Llama-3.2-1B
    tokenizer: meta-llama/Llama-3.2-1B-Instruct
    aliases: ["llama3.2:1b", meta-llama/Llama-3.2-1B-Instruct]
    ollama_weights: q8_0
    context_window: 131072
    architecture:
      parameters: 1235814400
      hidden: 2048
      vocabulary: 128256
      mlp: 8192
      tied: true
      layers:
        - {kind: full, count: 16, heads: 32, kv_heads: 8, head_size: 64}
  llama-3.2-3b:
    hub_id: meta-llama/Llama-3.2-3B
    tokenizer: meta-llama/Llama-3.2-3B-Instruct
    aliases: ["llama3.2:3b", "llama3.2:latest", meta-llama/Llama-3.2-3B-Instruct]
    ollama_weights: q4_k_m
    context_window: 131072
    architecture:
      parameters: 3212749824
      hidden: 3072
      vocabulary: 128256
      mlp: 8192
      tied: true
      layers:
        - {kind: full, count: 28, heads: 24, kv_heads: 8, head_size: 128}
  llama-3.3-70b:
    hub_id: meta-llama/Llama-3.3-70B-Instruct
    aliases: ["llama3.3:70b", "llama3.3:latest"]
    ollama_weights: q4_k_m
    context_window: 131072
    architecture:
      parameters: 70553706496
      hidden: 8192
      vocabulary: 128256
      mlp: 28672
      layers:
        - {kind: full, count: 80, heads: 64, kv_heads: 8, head_size: 128}
  llama-4-scout:
    hub_id: meta-llama/Llama-4-Scout-17B-16E-Instruct
    aliases: ["llama4:scout"]
    ollama_weights: q4_k_m
    context_window: 10485760
    architecture:
      parameters: 108641793536
      hidden: 5120
      vocabulary: 202048
      mlp: 16384
      towers: 871932416
      experts: {count: 16, active: 1, parameters: 96636764160}
      layers:
        - {kind: sliding, count: 36, heads: 40, kv_heads: 8, head_size: 128, window: 8192}
        - {kind: full, count: 12, heads: 40, kv_heads: 8, head_size: 128}
  llama-4-maverick:
    hub_id: meta-llama/Llama-4-Maverick-17B-128E-Instruct-FP8
    aliases: ["llama4:maverick"]
    ollama_weights: q4_k_m
    context_window: 1048576
    architecture:
      parameters: 401583781376
      hidden: 5120
      vocabulary: 202048
      mlp: 16384
      towers: 871932416
      experts: {count: 128, active: 1, parameters: 386547056640}
      quantisation: fp8
      layers:
        - {kind: sliding, count: 36, heads: 40, kv_heads: 8, head_size: 128, window: 8192}
        - {kind: full, count: 12, heads: 40, kv_heads: 8, head_size: 128}

  # Qwen
  qwen2.5-0.5b:
    hub_id: Qwen/Qwen2.5-0.5B
    tokenizer: Qwen/Qwen2.5-0.5B-Instruct
    aliases: ["qwen2.5:0.5b", Qwen/Qwen2.5-0.5B-Instruct]
    ollama_weights: q4_k_m
    context_window: 32768
    architecture:
      parameters: 494032768
      hidden: 896
      vocabulary: 151936
      mlp: 4864
      tied: true
      layers:
        - {kind: full, count: 24, heads: 14, kv_heads: 2, head_size: 64}
  qwen2.5-1.5b:
    hub_id: Qwen/Qwen2.5-1.5B
    tokenizer: Qwen/Qwen2.5-1.5B-Instruct
    aliases: ["qwen2.5:1.5b", Qwen/Qwen2.5-1.5B-Instruct]
    ollama_weights: q4_k_m
    context_window: 131072
    architecture:
      parameters: 1543714304
      hidden: 1536
      vocabulary: 151936
      mlp: 8960
      tied: true
      layers:
        - {kind: full, count: 28, heads: 12, kv_heads: 2, head_size: 128}
  qwen2.5-7b:
    hub_id: Qwen/Qwen2.5-7B-Instruct
    aliases: ["qwen2.5:7b", "qwen2.5:latest"]
    ollama_weights: q4_k_m
    context_window: 32768
    architecture:
      parameters: 7615616512
      hidden: 3584
      vocabulary: 152064
      mlp: 18944
      layers:
        - {kind: full, count: 28, heads: 28, kv_heads: 4, head_size: 128}
  qwen2.5-32b:
    hub_id: Qwen/Qwen2.5-32B
    tokenizer: Qwen/Qwen2.5-32B-Instruct
    aliases: ["qwen2.5:32b", Qwen/Qwen2.5-32B-Instruct]
    ollama_weights: q4_k_m
    context_window: 131072
    architecture:
      parameters: 32763876352
      hidden: 5120
      vocabulary: 152064
      mlp: 27648
      layers:
        - {kind: full, count: 64, heads: 40, kv_heads: 8, head_size: 128}
  qwen2.5-72b:
    hub_id: Qwen/Qwen2.5-72B
    tokenizer: Qwen/Qwen2.5-72B-Instruct
    aliases: ["qwen2.5:72b", Qwen/Qwen2.5-72B-Instruct]
    ollama_weights: q4_k_m
    context_window: 131072
    architecture:
      parameters: 72706203648
      hidden: 8192
      vocabulary: 152064
      mlp: 29568
      layers:
        - {kind: full, count: 80, heads: 64, kv_heads: 8, head_size: 128}
  qwen3-0.6b:
    hub_id: Qwen/Qwen3-0.6B
    aliases: ["qwen3:0.6b"]
    ollama_weights: q4_k_m
    context_window: 40960
    reasoning: by_default
    architecture:
      parameters: 596049920
      hidden: 1024
      vocabulary: 151936
      mlp: 3072
      tied: true
      layers:
        - {kind: full, count: 28, heads: 16, kv_heads: 8, head_size: 128}
  qwen3-4b:
    hub_id: Qwen/Qwen3-4B
    aliases: ["qwen3:4b"]
    ollama_weights: q4_k_m
    context_window: 40960
    reasoning: by_default
    architecture:
      parameters: 4022468096
      hidden: 2560
      vocabulary: 151936
      mlp: 9728
      tied: true
      layers:
        - {kind: full, count: 36, heads: 32, kv_heads: 8, head_size: 128}
  qwen3-8b:
    hub_id: Qwen/Qwen3-8B
    aliases: ["qwen3:8b", "qwen3:latest"]
    ollama_weights: q4_k_m
    context_window: 40960
    reasoning: by_default
    architecture:
      parameters: 8190735360
      hidden: 4096
      vocabulary: 151936
      mlp: 12288
      layers:
        - {kind: full, count: 36, heads: 32, kv_heads: 8, head_size: 128}
  qwen3-14b:
    hub_id: Qwen/Qwen3-14B
    aliases: ["qwen3:14b"]
    ollama_weights: q4_k_m
    context_window: 40960
    reasoning: by_default
    architecture:
      parameters: 14768307200
      hidden: 5120
      vocabulary: 151936
      mlp: 17408
      layers:
        - {kind: full, count: 40, heads: 40, kv_heads: 8, head_size: 128}
  qwen3-32b:
    hub_id: Qwen/Qwen3-32B
    aliases: ["qwen3:32b"]
    ollama_weights: q4_k_m
    context_window: 40960
    reasoning: by_default
    architecture:
      parameters: 32762123264
      hidden: 5120
      vocabulary: 151936
      mlp: 25600
      layers:
        - {kind: full, count: 64, heads: 64, kv_heads: 8, head_size: 128}
  qwen3-30b-a3b:
    hub_id: Qwen/Qwen3-30B-A3B
    aliases: ["qwen3:30b", "qwen3:30b-a3b"]
    ollama_weights: q4_k_m
    context_window: 40960
    reasoning: by_default
    architecture:
      parameters: 30532122624
      hidden: 2048
      vocabulary: 151936
      mlp: 6144
      experts: {count: 128, active: 8, parameters: 28991029248}
      layers:
        - {kind: full, count: 48, heads: 32, kv_heads: 4, head_size: 128}
  qwen3-next-80b-a3b:
    hub_id: Qwen/Qwen3-Next-80B-A3B-Instruct
    aliases: ["qwen3-next:80b"]
    ollama_weights: q4_k_m
    context_window: 262144
    architecture:
      parameters: 79674391296
      hidden: 2048
      vocabulary: 151936
      mlp: 5632
      experts: {count: 512, active: 10, parameters: 77309411328}
      layers:
        - {kind: recurrent, count: 36, state: 548864}
        - {kind: full, count: 12, heads: 16, kv_heads: 2, head_size: 256}
  qwen3.5-27b:
    hub_id: Qwen/Qwen3.5-27B
    aliases: ["qwen3.5:27b"]
    ollama_weights: q4_k_m
    context_window: 262144
    reasoning: by_default
    architecture:
      parameters: 27356728560
      hidden: 5120
      vocabulary: 248320
      mlp: 17408
      towers: 460730096
      layers:
        - {kind: recurrent, count: 48, state: 817152}
        - {kind: full, count: 16, heads: 24, kv_heads: 4, head_size: 256}
  qwen3.5-122b-a10b:
    hub_id: Qwen/Qwen3.5-122B-A10B
    aliases: ["qwen3.5:122b"]
    ollama_weights: q4_k_m
    context_window: 262144
    reasoning: by_default
    architecture:
      parameters: 122562817776
      hidden: 3072
      vocabulary: 248320
      mlp: 9216
      towers: 451290864
      experts: {count: 256, active: 8, parameters: 115964116992}
      layers:
        - {kind: recurrent, count: 36, state: 1085440}
        - {kind: full, count: 12, heads: 32, kv_heads: 2, head_size: 256}

  # Gemma
  gemma-2-2b:
    hub_id: google/gemma-2-2b
    tokenizer: google/gemma-2-2b-it
    aliases: ["gemma2:2b", google/gemma-2-2b-it]
    ollama_weights: q4_0
    context_window: 8192
    architecture:
      parameters: 2614341888
      hidden: 2304
      vocabulary: 256000
      mlp: 9216
      tied: true
      unfused: [attention]
      layers:
        - {kind: sliding, count: 13, heads: 8, kv_heads: 4, head_size: 256, window: 4096}
        - {kind: full, count: 13, heads: 8, kv_heads: 4, head_size: 256}
  gemma-2-9b:
    hub_id: google/gemma-2-9b
    tokenizer: google/gemma-2-9b-it
    aliases: ["gemma2:9b", "gemma2:latest", google/gemma-2-9b-it]
    ollama_weights: q4_0
    context_window: 8192
    architecture:
      parameters: 9241705984
      hidden: 3584
      vocabulary: 256000
      mlp: 14336
      tied: true
      unfused: [attention]
      layers:
        - {kind: sliding, count: 21, heads: 16, kv_heads: 8, head_size: 256, window: 4096}
        - {kind: full, count: 21, heads: 16, kv_heads: 8, head_size: 256}
  gemma-2-27b:
    hub_id: google/gemma-2-27b
    tokenizer: google/gemma-2-27b-it
    aliases: ["gemma2:27b", google/gemma-2-27b-it]
    ollama_weights: q4_0
    context_window: 8192
    architecture:
      parameters: 27227128320
      hidden: 4608
      vocabulary: 256000
      mlp: 36864
      tied: true
      unfused: [attention]
      layers:
        - {kind: sliding, count: 23, heads: 32, kv_heads: 16, head_size: 128, window: 4096}
        - {kind: full, count: 23, heads: 32, kv_heads: 16, head_size: 128}
  gemma-3-1b:  # this shape and the 12B's are from convert_gemma3_weights.py in transformers
    hub_id: google/gemma-3-1b-it
    aliases: ["gemma3:1b"]
    ollama_weights: q4_k_m
    context_window: 32768
    architecture:
      parameters: 999885952
      hidden: 1152
      vocabulary: 262144
      mlp: 6912
      tied: true
      layers:
        - {kind: sliding, count: 22, heads: 4, kv_heads: 1, head_size: 256, window: 512}
        - {kind: full, count: 4, heads: 4, kv_heads: 1, head_size: 256}
  gemma-3-4b:
    hub_id: google/gemma-3-4b-it
    aliases: ["gemma3:4b", "gemma3:latest"]
    ollama_weights: q4_k_m
    context_window: 131072
    architecture:
      parameters: 4300079472
      hidden: 2560
      vocabulary: 262208
      mlp: 10240
      tied: true
      towers: 419816304
      layers:
        - {kind: sliding, count: 29, heads: 8, kv_heads: 4, head_size: 256, window: 1024}
        - {kind: full, count: 5, heads: 8, kv_heads: 4, head_size: 256}
  gemma-3-12b:
    hub_id: google/gemma-3-12b-it
    aliases: ["gemma3:12b"]
    ollama_weights: q4_k_m
    context_window: 131072
    architecture:
      parameters: 12187325040
      hidden: 3840
      vocabulary: 262208
      mlp: 15360
      tied: true
      towers: 421290864
      layers:
        - {kind: sliding, count: 40, heads: 16, kv_heads: 8, head_size: 256, window: 1024}
        - {kind: full, count: 8, heads: 16, kv_heads: 8, head_size: 256}
  gemma-3-27b:
    hub_id: google/gemma-3-27b-it
    aliases: ["gemma3:27b"]
    ollama_weights: q4_k_m
    context_window: 131072
    architecture:
      parameters: 27432406640
      hidden: 5376
      vocabulary: 262208
      mlp: 21504
      tied: true
      towers: 423060336
      layers:
        - {kind: sliding, count: 52, heads: 32, kv_heads: 16, head_size: 128, window: 1024}
        - {kind: full, count: 10, heads: 32, kv_heads: 16, head_size: 128}
  gemma-4-31b:
    hub_id: google/gemma-4-31B-it
    aliases: ["gemma4:31b"]
    ollama_weights: q4_k_m
    context_window: 262144
    architecture: &gemma-4-31b
      parameters: 31273086512
      hidden: 5376
      vocabulary: 262144
      mlp: 21504
      tied: true
      towers: 575741232
      layers:
        - {kind: sliding, count: 50, heads: 32, kv_heads: 16, head_size: 256, window: 1024}
        - {kind: full, count: 10, heads: 32, kv_heads: 4, head_size: 512}
  gemma-4-31b-nvfp4:
    hub_id: nvidia/Gemma-4-31B-IT-NVFP4
    context_window: 262144
    architecture:
      <<: *gemma-4-31b
      quantisation: nvfp4
      weight_bytes: 32633248864

  # Mistral
  mistral-7b-v0.1:
    hub_id: mistralai/Mistral-7B-v0.1
    tokenizer: mistralai/Mistral-7B-Instruct-v0.1
    aliases: [mistralai/Mistral-7B-Instruct-v0.1]
    context_window: 32768
    architecture:
      parameters: 7241732096
      hidden: 4096
      vocabulary: 32000
      mlp: 14336
      layers:
        - {kind: sliding, count: 32, heads: 32, kv_heads: 8, head_size: 128, window: 4096}
  mistral-7b-v0.3:
    hub_id: mistralai/Mistral-7B-v0.3
    tokenizer: mistralai/Mistral-7B-Instruct-v0.3
    aliases: ["mistral:7b", "mistral:latest", mistralai/Mistral-7B-Instruct-v0.3]
    ollama_weights: q4_k_m
    context_window: 32768
    architecture:
      parameters: 7248023552
      hidden: 4096
      vocabulary: 32768
      mlp: 14336
      layers:
        - {kind: full, count: 32, heads: 32, kv_heads: 8, head_size: 128}
  mistral-nemo:
    hub_id: mistralai/Mistral-Nemo-Instruct-2407
    aliases: ["mistral-nemo:12b", "mistral-nemo:latest"]
    ollama_weights: q4_0
    context_window: 131072
    architecture:
      parameters: 12247782400
      hidden: 5120
      vocabulary: 131072
      mlp: 14336
      layers:
        - {kind: full, count: 40, heads: 32, kv_heads: 8, head_size: 128}
  mixtral-8x7b:
    hub_id: mistralai/Mixtral-8x7B-v0.1
    tokenizer: mistralai/Mixtral-8x7B-Instruct-v0.1
    aliases: ["mixtral:8x7b", "mixtral:latest", mistralai/Mixtral-8x7B-Instruct-v0.1]
    ollama_weights: q4_0
    context_window: 32768
    architecture:
      parameters: 46702792704
      hidden: 4096
      vocabulary: 32000
      mlp: 28672
      experts: {count: 8, active: 2, parameters: 45097156608}
      layers:
        - {kind: full, count: 32, heads: 32, kv_heads: 8, head_size: 128}

  # DeepSeek
  deepseek-v2-lite:
    hub_id: deepseek-ai/DeepSeek-V2-Lite
    tokenizer: deepseek-ai/DeepSeek-V2-Lite-Chat
    aliases: ["deepseek-v2:16b", deepseek-ai/DeepSeek-V2-Lite-Chat]
    ollama_weights: q4_0
    context_window: 163840
    architecture:
      parameters: 15706484224
      hidden: 2048
      vocabulary: 102400
      mlp: 11252
      experts: {count: 64, active: 6, parameters: 14394851328}
      layers:
        - {kind: latent, count: 27, heads: 16, head_size: 192, value_size: 128, latent: 576}
  deepseek-v3:
    hub_id: deepseek-ai/DeepSeek-V3
    aliases: ["deepseek-v3:671b"]
    ollama_weights: q4_k_m
    context_window: 163840
    architecture:
      parameters: 671026404352
      hidden: 7168
      vocabulary: 129280
      mlp: 18432
      experts: {count: 256, active: 8, parameters: 653908770816}
      quantisation: fp8
      layers:
        - {kind: latent, count: 61, heads: 128, head_size: 192, value_size: 128, latent: 576}
  deepseek-v3.2:
    hub_id: deepseek-ai/DeepSeek-V3.2
    context_window: 163840
    architecture:
      parameters: 671877929216
      hidden: 7168
      vocabulary: 129280
      mlp: 18432
      experts: {count: 256, active: 8, parameters: 653908770816}
      quantisation: fp8
      layers:
        - {kind: latent, count: 61, heads: 128, head_size: 192, value_size: 128, latent: 704}

  # Other open models
  gpt-oss-20b:
    hub_id: openai/gpt-oss-20b
    tokenizer: o200k_harmony
    aliases: ["gpt-oss:20b", "gpt-oss:latest"]
    ollama_weights: mxfp4
    framing: {request: {tokens: 71, low: 64, high: 78}}  # as Groq bills its chat template
    context_window: 131072
    reasoning: by_default
    efforts: [low, medium, high]
    architecture:
      parameters: 20914757184
      hidden: 2880
      vocabulary: 201088
      mlp: 11520
      experts: {count: 32, active: 4, parameters: 19116933120}
      quantisation: mxfp4
      unfused: [attention]
      layers:
        - {kind: sliding, count: 12, heads: 64, kv_heads: 8, head_size: 64, window: 128}
        - {kind: full, count: 12, heads: 64, kv_heads: 8, head_size: 64}
  gpt-oss-120b:
    hub_id: openai/gpt-oss-120b
    tokenizer: o200k_harmony
    aliases: ["gpt-oss:120b"]
    ollama_weights: mxfp4
    framing: {request: {tokens: 71, low: 64, high: 78}}  # as Groq bills its chat template
    context_window: 131072
    reasoning: by_default
    efforts: [low, medium, high]
    architecture:
      parameters: 116829156672
      hidden: 2880
      vocabulary: 201088
      mlp: 11520
      experts: {count: 128, active: 4, parameters: 114701598720}
      quantisation: mxfp4
      unfused: [attention]
      layers:
        - {kind: sliding, count: 18, heads: 64, kv_heads: 8, head_size: 64, window: 128}
        - {kind: full, count: 18, heads: 64, kv_heads: 8, head_size: 64}
  phi-3-mini-4k:
    hub_id: microsoft/Phi-3-mini-4k-instruct
    context_window: 4096
    architecture:
      parameters: 3821079552
      hidden: 3072
      vocabulary: 32064
      mlp: 8192
      layers:
        - {kind: sliding, count: 32, heads: 32, head_size: 96, window: 2047}
  phi-4-mini:
    hub_id: microsoft/Phi-4-mini-instruct
    aliases: [phi4-mini, "phi4-mini:3.8b", "phi4-mini:latest"]
    ollama_weights: q4_k_m
    context_window: 131072
    architecture:
      parameters: 3836021760
      hidden: 3072
      vocabulary: 200064
      mlp: 8192
      tied: true
      layers:
        - {kind: sliding, count: 32, heads: 24, kv_heads: 8, head_size: 128, window: 262144}
  phi-4:
    hub_id: microsoft/phi-4
    aliases: [phi4, "phi4:14b", "phi4:latest"]
    ollama_weights: q4_k_m
    context_window: 16384
    architecture:
      parameters: 14659507200
      hidden: 5120
      vocabulary: 100352
      mlp: 17920
      layers:
        - {kind: full, count: 40, heads: 40, kv_heads: 10, head_size: 128}
  olmo-2-7b:
    hub_id: allenai/OLMo-2-1124-7B
    tokenizer: allenai/OLMo-2-1124-7B-Instruct
    aliases: ["olmo2:7b", allenai/OLMo-2-1124-7B-Instruct]
    ollama_weights: q4_k_m
    context_window: 4096
    architecture:
      parameters: 7298617344
      hidden: 4096
      vocabulary: 100352
      mlp: 11008
      layers:
        - {kind: full, count: 32, heads: 32, head_size: 128}
  olmo-3.1-32b:
    hub_id: allenai/Olmo-3.1-32B-Instruct
    context_window: 65536
    architecture:
      parameters: 32233522176
      hidden: 5120
      vocabulary: 100278
      mlp: 27648
      layers:
        - {kind: sliding, count: 48, heads: 40, kv_heads: 8, head_size: 128, window: 4096}
        - {kind: full, count: 16, heads: 40, kv_heads: 8, head_size: 128}
  smollm2-135m:
    hub_id: HuggingFaceTB/SmolLM2-135M-Instruct
    aliases: ["smollm2:135m"]
    ollama_weights: fp16
    context_window: 8192
    architecture:
      parameters: 134515008
      hidden: 576
      vocabulary: 49152
      mlp: 1536
      tied: true
      layers:
        - {kind: full, count: 30, heads: 9, kv_heads: 3, head_size: 64}
  nemotron-3-nano-30b-a3b:
    hub_id: nvidia/NVIDIA-Nemotron-3-Nano-30B-A3B-BF16
    aliases: ["nemotron-3-nano:30b"]
    ollama_weights: q4_k_m
    context_window: 262144
    reasoning: by_default
    architecture:
      parameters: 31577937344
      hidden: 2688
      vocabulary: 131072
      mlp: 6567
      gated: false
      experts: {count: 128, active: 6, parameters: 29374808064}
      blocks: 52
      layers:
        - {kind: recurrent, count: 23, state: 542720}
        - {kind: full, count: 6, heads: 32, kv_heads: 2, head_size: 128}
  falcon-7b:
    hub_id: tiiuae/falcon-7b-instruct
    aliases: ["falcon:7b"]
    ollama_weights: q4_0
    context_window: 2048
    architecture:
      parameters: 6921720704
      hidden: 4544
      vocabulary: 65024
      mlp: 18176
      gated: false
      tied: true
      layers:
        - {kind: full, count: 32, heads: 71, kv_heads: 1, head_size: 64}

# `memory_gib` is what frameworks see: the figure in public PyTorch, vLLM and llama.cpp logs, or where
# marked *, nvidia-smi's less 0.5 GiB. Speeds are peaks, from secondary tables and not makers' sheets.
gpus:
  t4:
    name: T4
    aliases: [Tesla T4]
    sold_gb: 16
    memory_gib: 14.56
    bandwidth_gb_s: 320
    tflops: 65
    bf16: false
  v100-16gb:
    name: V100 16GB SXM2
    aliases: [Tesla V100-SXM2-16GB]
    sold_gb: 16
    memory_gib: 15.78
    bandwidth_gb_s: 900
    tflops: 125
    bf16: false
  v100-32gb:
    name: V100 32GB SXM2
    aliases: [Tesla V100-SXM2-32GB]
    sold_gb: 32
    memory_gib: 31.73
    bandwidth_gb_s: 900
    tflops: 125
    bf16: false
  l4:
    name: L4
    sold_gb: 24
    memory_gib: 21.95
    bandwidth_gb_s: 300
    tflops: 121
  a10:
    name: A10
    sold_gb: 24
    memory_gib: 21.99  # *
    bandwidth_gb_s: 600
    tflops: 125
  a10g:
    name: A10G
    sold_gb: 24
    memory_gib: 21.99  # *
    bandwidth_gb_s: 600
    tflops: 70
  rtx-3080:
    name: RTX 3080
    aliases: ["3080"]
    sold_gb: 10
    memory_gib: 9.50  # *
    bandwidth_gb_s: 760
  rtx-4080:
    name: RTX 4080
    aliases: ["4080"]
    sold_gb: 16
    memory_gib: 15.49  # *
    bandwidth_gb_s: 717
    tflops: 97.5
  rtx-3090:
    name: RTX 3090
    aliases: ["3090"]
    sold_gb: 24
    memory_gib: 23.58
    bandwidth_gb_s: 936
    tflops: 71
  rtx-4090:
    name: RTX 4090
    aliases: ["4090"]
    sold_gb: 24
    memory_gib: 23.51
    bandwidth_gb_s: 1008
    tflops: 165.2
  rtx-5090:
    name: RTX 5090
    aliases: ["5090"]
    sold_gb: 32
    memory_gib: 31.34
    bandwidth_gb_s: 1792
    tflops: 209.5
  a40:
    name: A40
    sold_gb: 48
    memory_gib: 44.49  # *
    bandwidth_gb_s: 696
    tflops: 149.7
  l40s:
    name: L40S
    sold_gb: 48
    memory_gib: 44.39
    bandwidth_gb_s: 864
    tflops: 362
  rtx-a6000:
    name: RTX A6000
    aliases: [A6000]
    sold_gb: 48
    memory_gib: 47.43
    bandwidth_gb_s: 768
    tflops: 154.8
  rtx-6000-ada:
    name: RTX 6000 Ada
    aliases: [6000 Ada, RTX 6000 Ada Generation]
    sold_gb: 48
    memory_gib: 47.49  # *
    bandwidth_gb_s: 960
    tflops: 364.2
  rtx-pro-6000:
    name: RTX PRO 6000 Server
    sold_gb: 96
    memory_gib: 95.09  # *
    bandwidth_gb_s: 1792
    tflops: 467.8
  a100-40gb:
    name: A100 40GB
    aliases: [A100 40, A100-SXM4-40GB, A100-PCIE-40GB]
    sold_gb: 40
    memory_gib: 39.49
    bandwidth_gb_s: 1555
    tflops: 312
  a100-80gb-pcie:
    name: A100 80GB PCIe
    sold_gb: 80
    memory_gib: 79.50  # *
    bandwidth_gb_s: 1935
    tflops: 312
  a100-80gb:
    name: A100 80GB SXM
    aliases: [A100 80, A100-SXM4-80GB]
    sold_gb: 80
    memory_gib: 79.15
    bandwidth_gb_s: 2039
    tflops: 312
  h100-pcie:
    name: H100 PCIe
    sold_gb: 80
    memory_gib: 79.15  # *
    bandwidth_gb_s: 2000
    tflops: 756
  h100:
    name: H100 SXM
    aliases: [H100 SXM5, H100 80GB HBM3]
    sold_gb: 80
    memory_gib: 79.19
    bandwidth_gb_s: 3350
    tflops: 989
  h200:
    name: H200
    sold_gb: 141
    memory_gib: 139.7
    bandwidth_gb_s: 4800
    tflops: 989
  gh200:
    name: GH200 96GB
    sold_gb: 96
    memory_gib: 95.08  # *
    bandwidth_gb_s: 4000
    tflops: 989
  b200:
    name: B200
    sold_gb: 180
    memory_gib: 178.56  # *
    bandwidth_gb_s: 7700
    tflops: 2250
  mi250x:
    name: MI250X (one of two dies)
    aliases: [MI250]
    maker: amd
    sold_gb: 64
    memory_gib: 63.98
    bandwidth_gb_s: 1638
    tflops: 191.5
  mi300x:
    name: MI300X
    maker: amd
    sold_gb: 192
    memory_gib: 191.98
    bandwidth_gb_s: 5300
    tflops: 1307
  m1-8gb:
    name: Apple M1 8GB
    maker: apple
    sold_gb: 8
    memory_gib: 5.33
    bandwidth_gb_s: 68
  m1-max-64gb:
    name: Apple M1 Max 64GB
    maker: apple
    sold_gb: 64
    memory_gib: 48
    bandwidth_gb_s: 400
  m3-max-64gb:
    name: Apple M3 Max 64GB
    maker: apple
    sold_gb: 64
    memory_gib: 48
    bandwidth_gb_s: 400
  m2-ultra-192gb:
    name: Apple M2 Ultra 192GB
    maker: apple
    sold_gb: 192
    memory_gib: 144
    bandwidth_gb_s: 800
  m5-24gb:
    name: Apple M5 24GB
    aliases: [Apple M5]
    maker: apple
    sold_gb: 24
    memory_gib: 17.76
    bandwidth_gb_s: 153.6

laws:
  kaplan:
    citation: Kaplan et al. 2020, Scaling Laws for Neural Language Models, arXiv:2001.08361
    kaplan:  # parameters leave out embeddings
      parameters: {scale: 8.8e13, exponent: 0.076}
      tokens: {scale: 5.4e13, exponent: 0.095}
      petaflop_days: {scale: 3.1e8, exponent: 0.050}
      joint:
        parameters: {scale: 6.4e13, exponent: 0.076}
        tokens: {scale: 1.8e13, exponent: 0.103}
      allocation: {coefficient: 1.3e9, exponent: 0.73}
  hoffmann:  # unrounded, as Besiroglu et al. quote them: rounding moves the optimum by half
    citation: Hoffmann et al. 2022, Training Compute-Optimal Large Language Models, arXiv:2203.15556
    chinchilla: {E: 1.69337, A: 406.401, B: 410.723, alpha: 0.33917084, beta: 0.2849083}
  besiroglu:
    citation: "Besiroglu et al. 2024, Chinchilla Scaling: A replication attempt, arXiv:2404.10102"
    chinchilla: {E: 1.81686, A: 482.00572, B: 2085.43420, alpha: 0.34781, beta: 0.36585}
