"""Rebuild llmplan/languages/data/: token counts of the Universal Declaration of Human Rights.

    python scripts/languages/build_table.py WORK_FOLDER

Needs Python 3.12 with llmplan and ctok==1.3.0, npm, and the Hugging Face Hub.
"""

import hashlib
import json
import re
import sys
from collections import Counter
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
import regex
import samples
import vocabularies

from llmplan.files import atomic_write
from llmplan.languages import udhr_text
from llmplan.languages.udhr_counts import ARTICLES, COUNTS_FILE, DATA, PARTS

# Each vocabulary: the tokenizers that it is the file of, and those that are known to share it but
# whose own file was not counted. Answers for the second kind are labelled as estimates.
# Names are separated by spaces, and braces work as in a shell.
VOCABULARIES = {
    "o200k_base": (
        "o200k_base o200k_harmony openai/gpt-oss-20b openai/gpt-oss-120b",
        "microsoft/Phi-4-mini-instruct",
    ),
    "cl100k_base": ("cl100k_base", "microsoft/phi-4"),
    "p50k_base": ("p50k_base p50k_edit", ""),
    "r50k_base": ("r50k_base gpt2 openai-community/gpt2-{medium,large,xl}", ""),
    "claude-v3": ("claude-v3", ""),
    "claude-v4.7": ("claude-v4.7", ""),
    "llama-2": ("meta-llama/Llama-2-7b-{,chat-}hf", "microsoft/Phi-3-mini-4k-instruct"),
    "llama-3": (
        "meta-llama/{Meta-Llama-3,Meta-Llama-3.1,Llama-3.1}-{8B,70B}{,-Instruct} "
        "meta-llama/Llama-3.2-{1B,3B}{,-Instruct} meta-llama/Llama-3.3-70B-Instruct",
        "",
    ),
    "llama-4": (
        "meta-llama/Llama-4-Scout-17B-16E-Instruct "
        "meta-llama/Llama-4-Maverick-17B-128E-Instruct{,-FP8}",
        "",
    ),
    "mistral-v1": ("mistralai/{Mistral-7B,Mixtral-8x7B}{,-Instruct}-v0.1", ""),
    "mistral-v3": ("mistralai/Mistral-7B{,-Instruct}-v0.3", ""),
    "tekken": ("mistralai/Mistral-Nemo-Instruct-2407", ""),
    "qwen-2": (
        "Qwen/Qwen2.5-{0.5B,1.5B,7B,32B,72B}{,-Instruct} "
        "Qwen/Qwen3-{0.6B,4B,8B,14B,32B,30B-A3B,Next-80B-A3B-Instruct}",
        "",
    ),
    "qwen-3.5": ("", "Qwen/Qwen3.5-{9B,27B,122B-A10B}"),
    "gemma-2": ("", "google/gemma-2-{2b,9b,27b}{,-it}"),
    "gemma-3": (
        "google/gemma-3-{1b,4b,12b,27b}-it gemini",
        "google/gemma-4-31B-it nvidia/Gemma-4-31B-IT-NVFP4",
    ),
    "deepseek-v3": ("", "deepseek-ai/DeepSeek-V3{,.2}"),
    "dolma-2": ("allenai/OLMo-2-1124-7B{,-Instruct}", "allenai/Olmo-3.1-32B-Instruct"),
    "FacebookAI/xlm-roberta-base": (
        "FacebookAI/xlm-roberta-base",
        "intfloat/multilingual-e5-large",
    ),
}
# These are counted with their own files on the Hugging Face Hub.
HUB_MODELS = (
    "google-bert/bert-base-multilingual-cased google-bert/bert-base-uncased "
    "google-bert/bert-base-cased distilbert/distilbert-base-uncased FacebookAI/roberta-base "
    "facebook/bart-large-mnli openai-community/gpt2 distilbert/distilgpt2 google-t5/t5-small "
    "google/flan-t5-base HuggingFaceTB/SmolLM2-135M-Instruct EleutherAI/pythia-160m "
    "answerdotai/ModernBERT-base"
)
# The scripts that translations are written in, by their codes in ISO 15924.
SCRIPTS = (
    "Latn Cyrl Arab Deva Hani Hang Hira Grek Hebr Ethi Beng Mymr Thai Tibt Armn Geor Gujr Guru "
    "Knda Khmr Laoo Mlym Sinh Taml Telu Thaa Cans Cher Tfng Adlm Cakm Gran Java Lana Syrc Tavt "
    "Vaii Yiii"
)
# Shares of the length that a translation's other parts predict. Anything shorter is an abridged
# preamble, or a heading that stands in for its article.
SHORTEST_SHARES = np.array([0.45] + [0.15] * ARTICLES)
FEWEST_PARTS = 20  # a translation with fewer usable parts is left out
# What some pages have in place of a paragraph, such as `[missing]`.
PLACEHOLDER = re.compile(r"^(@|(&1)+|\[.*\])$", re.MULTILINE)


def _expand(patterns: str) -> list[str]:
    """Return ['a-1', 'a-2', 'b'] for 'a-{1,2} b'."""
    names = []
    for pattern in patterns.split():
        alternatives = [part.split(",") for part in re.split("[{}]", pattern)]
        names += ["".join(parts) for parts in product(*alternatives)]
    return names


def _main_script(text: str, tag: str) -> str:
    """Return the ISO 15924 code of a translation's script, judged from every 20th character."""
    sample = text[::20]
    letters = Counter()
    for script in SCRIPTS.split():
        letters[script] = len(regex.findall(rf"\p{{Script={script}}}", sample))
    if letters["Hira"]:  # Japanese mixes hiragana with Han characters
        return "Jpan"
    script = max(letters, key=letters.get)
    if script == "Hani" and "Hant" in tag:
        return "Hant"
    if script == "Hani" and tag == "zh":
        return "Hans"
    return script


def _usable_parts(parts: list[str], english_parts: list[str]) -> list[str]:
    """Return the parts, with '' for each that holds a placeholder or is too short to be real."""
    parts = ["" if PLACEHOLDER.search(part) else part for part in parts]
    ratios = np.array(list(map(len, parts))) / np.array(list(map(len, english_parts)))
    long_enough = ratios >= SHORTEST_SHARES * np.median(ratios)
    return [part if keep else "" for part, keep in zip(parts, long_enough, strict=True)]


def _translations(work: Path) -> tuple[list[list[str]], list[str]]:
    """Return the entries of translations.json, and all their parts one after another."""
    files = samples.udhr_package(work)
    english_parts = udhr_text.parse(files[f"{udhr_text.PAGES_FOLDER}/eng.html"])
    entries = []
    texts = []
    # The package's index is JavaScript, with an object for each translation.
    for source in re.findall(r"\{\n    bcp47.*?\}", files["index.js"].decode(), re.DOTALL):
        fields = {key: value for key, _, value in re.findall(r"(\w+): (['\"])(.*)\2", source)}
        page = files[f"{udhr_text.PAGES_FOLDER}/{fields['code']}.html"]
        parts = _usable_parts(udhr_text.parse(page), english_parts)
        if sum(map(bool, parts)) < FEWEST_PARTS:
            continue
        tag = fields["bcp47"]
        script = _main_script("".join(parts), tag)
        sha256 = hashlib.sha256(page).hexdigest()
        entries.append([fields["code"], tag, fields["iso6393"], script, fields["name"], sha256])
        texts += parts
    return entries, texts


def _write_json(name: str, entries: list) -> None:
    """Write a list with an entry on each line, so that a change is easy to review."""
    lines = (json.dumps(entry, ensure_ascii=False) for entry in entries)
    with atomic_write(DATA / name) as stream:
        stream.write(("[\n" + ",\n".join(lines) + "\n]\n").encode())


def main(work: Path) -> None:
    """Count every translation with every vocabulary, and write the three data files."""
    translations, texts = _translations(work)
    arrays = {}

    def store(name: str, counts: Sequence[int]) -> str:
        """Return the name of the array with these counts, which many tokenizers may share."""
        array = np.array(counts, np.uint16).reshape(len(translations), PARTS)
        for earlier_name, earlier in arrays.items():
            if (earlier == array).all():
                return earlier_name
        arrays[name] = array
        return name

    store("characters", [len(text) for text in texts])
    entries = []
    from_hub = {repo: (repo, "") for repo in HUB_MODELS.split()}
    for name, (tokenizers, borrowers) in (VOCABULARIES | from_hub).items():
        counter = vocabularies.load(name, work)
        array_name = name.split("/")[-1]
        unknown = counter.count_unknown(texts) if counter.count_unknown else []
        entry = {
            "name": name,
            "sha256": counter.sha256,
            "tokens": store(array_name, samples.true_counts(name, texts, work)),
            "unknown": store(f"{array_name} unknown", unknown) if any(unknown) else None,
            "tokenizers": _expand(tokenizers),
            "borrowers": _expand(borrowers),
        }
        entries.append(entry)
        print(name, file=sys.stderr)
    _write_json("translations.json", translations)
    _write_json("vocabularies.json", entries)
    with atomic_write(COUNTS_FILE) as stream:
        np.savez_compressed(stream, **arrays)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
