"""Counts equal those of tiktoken and tokenizers, document by document."""

import csv
import gzip
import json
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import tokenizers
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import llmplan
from llmplan import InputError
from llmplan.hub import hub_file
from llmplan.tokenizers import openai

PIECES = [
    "<|endoftext|>",
    "<s>",
    "[CLS]",
    "'ſ",
    "'LL",
    " ",
    "\r\n",
    "2024",
    "e\u0301",
    "हिन्दी",
    "a",
]
TEXTS = st.lists(st.lists(st.sampled_from(PIECES) | st.text(max_size=8)).map("".join), max_size=8)
quick = settings(
    derandomize=True, max_examples=30, deadline=None, suppress_health_check=list(HealthCheck)
)


def per_document(texts, model, folder):
    llmplan.count_tokens(texts=texts, model=model, per_document=folder / "out.csv")
    with (folder / "out.csv").open(encoding="utf-8") as stream:
        return [int(row[model]) for row in csv.DictReader(stream)]


@pytest.mark.parametrize("name", sorted(set(openai.ENCODINGS) - {"gpt2"}))
@quick
@given(texts=TEXTS)
def test_openai(name, reference_encoding, tmp_path, texts):
    encode = reference_encoding(name).encode_ordinary
    expected = [len(encode(text)) if text.strip() else 0 for text in texts]
    assert per_document(texts, name, tmp_path) == expected


@pytest.mark.parametrize("name", openai.DEFINITIONS)
def test_patterns_are_tiktokens(name, reference_encoding):
    assert openai.DEFINITIONS[name].pattern == reference_encoding(name)._pat_str


@pytest.mark.parametrize(
    "repo",
    [
        "sentence-transformers/all-MiniLM-L6-v2",  # its file pads and truncates to 128
        "HuggingFaceTB/SmolLM2-135M-Instruct",  # AutoTokenizer overrides its digit splitting
        "FacebookAI/xlm-roberta-base",
    ],
)
def test_hugging_face(repo, hub, tmp_path):
    reference = tokenizers.Tokenizer.from_file(str(hub_file(hub(repo), "tokenizer.json")))
    reference.no_padding()
    reference.no_truncation()
    reference.encode_special_tokens = True

    @quick
    @given(TEXTS)
    def check(texts):
        texts = [text for text in [*texts, "in 2024 " * 200] if text.strip()]
        expected = [len(reference.encode(text, add_special_tokens=False)) for text in texts]
        assert per_document(texts, repo, tmp_path) == expected

    check()


def test_a_million_spaces_are_counted_as_tiktoken_would(reference_encoding, capfd):
    spaces = len(reference_encoding("o200k_base")._encode_single_piece(" " * 999_999))
    assert llmplan.count_tokens(texts=[" " * 10**6 + "x"]).rows[0].tokens == spaces + 1
    assert capfd.readouterr().err == ""


def test_a_damaged_vocabulary_is_refused(tmp_path, monkeypatch):
    (tmp_path / "r50k_base.tiktoken.gz").write_bytes(gzip.compress(b"IQ== 0\n"))
    monkeypatch.setattr(openai, "DATA", tmp_path)
    with pytest.raises(InputError, match="damaged"):
        openai.ranks("r50k_base")


def test_a_local_folder_works_with_or_without_tokenizer_json(tmp_path, write):
    write("vocab.txt", "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nun\n##happy\n")
    write("tokenizer_config.json", json.dumps({"tokenizer_class": "BertTokenizer"}))
    assert llmplan.count_tokens(texts=["unhappy un"], model=tmp_path).rows[0].tokens == 3
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, unk_token="?"))
    words.save(str(tmp_path / "tokenizer.json"))
    assert llmplan.count_tokens(texts=["unhappy un"], model=tmp_path).rows[0].tokens == 1


def test_a_file_that_is_no_tokenizer(cli, write):
    corpus = write("a.txt", "hello")
    run = cli("count", corpus, "-m", corpus)
    assert run.status == 2
    assert "is not a tokenizer" in run.err


class Gated(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(401)
        self.send_header("X-Error-Code", "GatedRepo")
        self.end_headers()


@pytest.fixture(params=["is gated", "Cannot reach"])
def failing_hub(request):
    """The address of a Hub on this machine that refuses, or of a port where none listens."""
    if request.param == "Cannot reach":
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            yield f"http://127.0.0.1:{closed.getsockname()[1]}", request.param
        return
    with HTTPServer(("127.0.0.1", 0), Gated) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", request.param
        server.shutdown()


def test_a_tokenizer_that_cannot_be_had_names_both_remedies(failing_hub, tmp_path):
    address, reason = failing_hub
    environment = os.environ | {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path), "COLUMNS": "500"}
    environment.pop("HF_HUB_OFFLINE", None)

    def count(*flags):
        command = [sys.executable, "-m", "llmplan", "count", "-", "-m", "some/model", *flags]
        return subprocess.run(command, input="hi", env=environment, capture_output=True, text=True)

    refused = count()
    assert refused.returncode == 2
    assert all(words in refused.stderr for words in (reason, "hf auth login", "--approximate"))
    (row,) = json.loads(count("--approximate", "-f", "json").stdout)["rows"]
    assert (row["accuracy"], row["tokens"]) == ("estimate", 1)
