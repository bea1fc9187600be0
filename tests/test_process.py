"""Importing and calling llmplan leaves the settings of the user's process as they were.

Each check needs an interpreter that nothing else has touched, so this file is also the script that
the tests run. It downloads a made-up model from a Hub on this machine, into an empty cache.
"""

import decimal
import hashlib
import importlib
import json
import logging
import os
import pkgutil
import random
import subprocess
import sys
import threading
import warnings
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

REPO = "someone/tiny"
# On their first import these set up loggers and warnings filters, and rich draws a random number.
LIBRARIES = (
    "huggingface_hub.hf_api",
    "matplotlib.figure",
    "rich.style",
    "transformers.models.llama.configuration_llama",  # which imports PyTorch, if it is there
    "transformers.models.auto.tokenization_auto",
)
SETTINGS_THAT_WOULD_HIDE_A_FAULT = ("HF_", "TRANSFORMERS_", "FASTOKENS_", "TOKENIZERS_")


def model_files():
    from tokenizers import Tokenizer, models

    tokenizer = Tokenizer(models.BPE({"?": 0, "a": 1}, [], unk_token="?"))
    # transformers warns that the conversation is longer than this, and that the token id below is
    # outside the vocabulary.
    settings = {
        "chat_template": "{% for message in messages %}<{{ message.content }}>{% endfor %}",
        "model_max_length": 1,
    }
    config = {"model_type": "llama", "hidden_size": 4096, "bos_token_id": 10**6}
    return {
        "tokenizer.json": tokenizer.to_str(),
        "tokenizer_config.json": json.dumps(settings),
        "config.json": json.dumps(config),
    }


class NoisyHub(BaseHTTPRequestHandler):
    """Serves `model_files`, each with a warning that the Hub's library logs."""

    def do_HEAD(self):
        name = self.path.rpartition("/")[2]
        self.body = model_files().get(name, "").encode()
        self.send_response(200 if self.body else 404)
        if self.body:
            self.send_header("X-HF-Warning", f"{name}; Please log in.")
        else:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("ETag", hashlib.sha256(self.body).hexdigest())
        self.send_header("Content-Length", str(len(self.body)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.body)

    def log_message(self, *_):
        pass


def settings():
    """Return the process's settings. This imports the libraries that they belong to."""
    import matplotlib
    import numpy as np
    import transformers
    from huggingface_hub.utils import are_progress_bars_disabled

    loggers = [logging.root, *logging.root.manager.loggerDict.values()]
    return {
        "environment": dict(os.environ),
        "log levels": {
            logger.name: logger.level for logger in loggers if getattr(logger, "level", 0)
        },
        "logging disabled": logging.root.manager.disable,
        "verbosity": transformers.logging.get_verbosity(),
        "transformers' bars on": transformers.logging.is_progress_bar_enabled(),
        "Hub's bars off": [are_progress_bars_disabled(group) for group in (None, "mine")],
        "warnings filters": list(map(repr, warnings.filters)),
        "rcParams": repr(dict.items(matplotlib.rcParams)),  # which does not choose a backend
        "backend": matplotlib.get_backend(auto_select=False),
        "NumPy's errors": np.geterr(),
        "decimal": repr(decimal.getcontext()),
        "random": hash(random.getstate()[1]),
        "NumPy's random": repr(np.random.get_state()),
    }


def use_llmplan(folder):
    """Import every module and call a spread of functions. Return what the fast engine did."""
    import llmplan

    for module in pkgutil.walk_packages(llmplan.__path__, "llmplan."):
        if module.name != "llmplan.__main__":
            importlib.import_module(module.name)

    texts = [f"Order, order {number}. " * 5000 for number in range(250)]
    counted = llmplan.count_tokens(texts=texts, models="r50k_base", jobs=1)
    llmplan.check_context(texts=["a"], models=REPO, window=1000)
    llmplan.estimate_cost(documents=10, tokens_per_document=500, models="gpt-5.4")
    llmplan.compare_languages("hi", models="gpt2", plot=folder / "premiums.png")
    survey = Path(__file__).parents[1] / "examples" / "survey-items.csv"
    llmplan.compare_languages(parallel=survey, by="language", align="item", models="gpt2")
    print("Reading a config", file=sys.stderr)
    llmplan.estimate_memory(REPO)
    threads = [file.read_text() for file in Path("/proc/self/task").glob("*/comm")]
    return {
        "used": "fastokens" in counted.provenance.packages,
        "own threads": [name for name in threads if name.startswith("fastokens")],
    }


def main(first, folder):
    before = {"environment": dict(os.environ)}
    if first == "libraries":
        for name in LIBRARIES:
            importlib.import_module(name)
        logging.getLogger("transformers").setLevel(logging.WARNING - 1)
        logging.getLogger("huggingface_hub").setLevel(logging.WARNING - 2)
        importlib.import_module("huggingface_hub.utils").disable_progress_bars("mine")
        before = settings()
    print("Using llmplan", file=sys.stderr)
    fast_engine = use_llmplan(Path(folder))
    print(json.dumps({"before": before, "after": settings(), "fast engine": fast_engine}))


@pytest.fixture(scope="module")
def run_script(tmp_path_factory):
    """Runs `main` in a new process, in which either llmplan or the libraries are imported first."""

    def run(first):
        folder = tmp_path_factory.mktemp("process")
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(SETTINGS_THAT_WOULD_HIDE_A_FAULT)
        }
        environment |= {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(folder / "hub"),
            "LLMPLAN_CACHE": str(folder / "cache"),
            "TQDM_POSITION": "-1",  # makes the Hub show its bars without a terminal
            "no_proxy": "127.0.0.1",
        }
        command = [sys.executable, "-P", __file__, first, folder]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout) | {"stderr": done.stderr}

    with ThreadingHTTPServer(("127.0.0.1", 0), NoisyHub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield run
        server.shutdown()


@pytest.fixture(scope="module")
def llmplan_first(run_script):
    return run_script("llmplan")


def test_the_users_settings_stay_as_they_were(run_script):
    outcome = run_script("libraries")
    for name, before in outcome["before"].items():
        assert outcome["after"][name] == before, name


def test_libraries_that_llmplan_imports_first_keep_their_defaults(llmplan_first):
    after = llmplan_first["after"]
    assert after["environment"] == llmplan_first["before"]["environment"]
    assert after["verbosity"] == after["log levels"]["huggingface_hub"] == logging.WARNING
    assert after["transformers' bars on"] and not any(after["Hub's bars off"])


def test_tokenizers_are_fetched_and_used_quietly(llmplan_first):
    assert llmplan_first["stderr"].startswith("Using llmplan\nReading a config\n")


def test_a_config_is_read_quietly(llmplan_first):
    assert llmplan_first["stderr"].endswith("Reading a config\n")


def test_the_fast_engine_starts_no_pool_of_its_own(llmplan_first):
    assert llmplan_first["fast engine"] == {"used": True, "own threads": []}


if __name__ == "__main__":
    main(*sys.argv[1:])
