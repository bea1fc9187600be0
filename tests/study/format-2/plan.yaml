# A made-up study whose lock every release must verify. Never change the files in this folder.
version: 1
title: A study whose lock is in format 2
catalogue: [overlay.yaml]
corpus: {paths: [answers.csv], text: text, by: [language, wave], where: [id!=6]}
cost: {models: [campus-gpt], batch: true, date: 2026-12-25, budget: 1}
tasks:
  - name: relevance
    design: {prompt: relevance.txt, examples: worked.csv, output_tokens: 1, runs: 2}
  - name: reason
    design: {messages: reason.yaml, output_tokens: 30}
