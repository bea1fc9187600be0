"""The manual's recipes call each provider's library as its signatures allow. Nothing is sent."""

import importlib
import re
from operator import attrgetter
from unittest.mock import MagicMock, create_autospec

import pytest

# By the heading of a recipe: its library, the class of its client, and the methods that it calls.
RECIPES = {
    "OpenAI and Azure": (
        "openai",
        "OpenAI",
        ["files.create", "batches.create", "batches.retrieve", "files.content"],
    ),
    "Anthropic": (
        "anthropic",
        "Anthropic",
        ["messages.batches.create", "messages.batches.results"],
    ),
    "Gemini": (
        "google.genai",
        "Client",
        ["files.upload", "batches.create", "batches.get", "files.download"],
    ),
}


@pytest.mark.parametrize("heading", RECIPES)
def test_a_recipe_fits_its_library(heading, root, tmp_path, monkeypatch):
    library, client_class, methods = RECIPES[heading]
    module = importlib.import_module(library)
    real, client = getattr(module, client_class)(api_key="none"), MagicMock()
    for method in methods:
        owner, _, name = method.rpartition(".")
        checked = create_autospec(attrgetter(method)(real), return_value=MagicMock())
        setattr(attrgetter(owner)(client), name, checked)
    monkeypatch.setattr(module, client_class, lambda: client)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "batch").mkdir()
    (tmp_path / "batch/requests-001.jsonl").write_text('{"custom_id": "a", "params": {}}\n')

    page = (root / "docs/sending.md").read_text("utf-8")
    exec(re.search(rf"## {heading}\n.*?```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert all(attrgetter(method)(client).called for method in methods)
