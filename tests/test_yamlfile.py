import pickle

import pytest
from pydantic import BaseModel, model_validator

from llmplan import InputError
from llmplan.wording import Wording
from llmplan.yamlfile import YamlError, parse_yaml


def test_scalars_stay_as_typed():
    data = parse_yaml("a: no\nb: 3.10\nc: 007\nd:\ne: 'null'\nf: [1, ~]", "f").data
    assert data == {"a": "no", "b": "3.10", "c": "007", "d": None, "e": "null", "f": ["1", None]}


def test_anchors_and_merges_work():
    data = parse_yaml("a: &x {k: 1, m: 2}\nb: {<<: *x, m: 3}", "f").data
    assert data["b"] == {"k": "1", "m": "3"}


def chain(first, link, length):
    """Anchors of which each holds the one before it wherever `link` has a *."""
    links = [f"a{n}: &a{n} {link.replace('*', f'*a{n - 1}')}" for n in range(1, length)]
    return "\n".join([f"a0: &a0 {first}", *links])


BOMB = chain("[x, x]", "[*, *, *, *, *, *, *, *, *, *]", 12)


def test_an_anchor_may_be_used_any_number_of_times_within_the_size_limit():
    uses = "".join(f"m{n}: *base\n" for n in range(5000))
    assert parse_yaml("base: &base {a: [1, 2]}\n" + uses, "f").data["m4999"] == {"a": ["1", "2"]}


def test_a_long_line_of_merges_is_not_nesting():
    assert parse_yaml(chain("{k: 1}", "{<<: *}", 100), "f").data["a99"] == {"k": "1"}


def test_aliases_nest_exactly_as_deep_as_brackets_may():
    assert parse_yaml("a: " + "[" * 19 + "x" + "]" * 19, "f").data
    assert parse_yaml(chain("x", "[*]", 20), "f").data
    for text in ("a: " + "[" * 20 + "x" + "]" * 20, chain("x", "[*]", 21)):
        with pytest.raises(InputError, match="limit of 20 levels"):
            parse_yaml(text, "f")


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("a: 1\nb: 2\na: 3", "line 3: duplicate key 'a', first given on line 1"),
        ("a:\n\tb: 1", "line 2, column 1: not valid YAML"),
        ("a: 1\n---\nb: 2", "line 3: a second document"),
        ("a: *missing", "no earlier"),
        ("[" * 30 + "]" * 30, "limit of 20 levels"),
        ("[" * 100_000, "limit of 20 levels|nesting depth"),
        (BOMB, "limit of 500,000 values"),
        ("a: \x01", "not valid YAML"),
    ],
    ids=["duplicate", "tab", "documents", "alias", "depth", "abyss", "aliases", "control"],
)
def test_mistakes_name_their_line(text, says):
    with pytest.raises(InputError, match=says):
        parse_yaml(text, "f")


def test_an_error_keeps_its_problem_apart_from_its_place():
    file = parse_yaml("a: 1\nb:\n  c: 2", "f")
    error = file.error(("b", "absent"), "it is {odd}.")
    for copy in (error, pickle.loads(pickle.dumps(error))):
        assert str(copy) == "f, line 2: it is {odd}."
        assert str(copy.problem) == "it is {odd}."


def test_a_validators_options_stay_fields():
    class Packed(BaseModel):
        @model_validator(mode="after")
        def refuse(self):
            raise ValueError(Wording("lower {--pack}"))

    file = parse_yaml("version: 1\ndesign: {}", "f")
    with pytest.raises(YamlError, match="f, line 2: design: lower --pack") as refusal:
        file.validate(Packed, {}, ("design",))
    problem = refusal.value.problem.with_plan_keys({"--pack": "design.pack"}.get)
    assert str(problem) == "design: lower design.pack."
