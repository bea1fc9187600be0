import gzip
import json

import pytest

from llmplan.batchfiles.read import lines
from llmplan.batchfiles.read.lines import json_lines
from llmplan.errors import InputError

OBJECTS = [{"custom_id": str(number), "text": "Grüße 🙂 " * number} for number in range(200)]
JSONL = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in OBJECTS)


@pytest.mark.parametrize(
    "text",
    [
        JSONL,
        JSONL.rstrip(),
        "\ufeff" + JSONL.replace("\n", "\r\n\r\n"),
        json.dumps(OBJECTS),
        json.dumps({"requests": OBJECTS}, ensure_ascii=False),
        "\ufeff" + json.dumps({"requests": OBJECTS}, indent=2),
        "\n".join(json.dumps({"requests": [each]}) for each in OBJECTS),
    ],
    ids=["plain", "unended", "windows", "list", "body", "indented", "bodies"],
)
def test_every_way_of_saving_gives_the_same_objects(write, text):
    read = list(json_lines(write("a.json", text)))
    assert [line.data for line in read] == OBJECTS
    assert [json.loads(line.raw) for line in read] == OBJECTS
    assert all(line.raw.count(b"\n") == 1 for line in read)


def test_a_compressed_file_is_read_and_a_truncated_one_is_not(tmp_path):
    path = tmp_path / "a.jsonl.gz"
    path.write_bytes(gzip.compress(JSONL.encode()))
    assert [line.data for line in json_lines(path)] == OBJECTS
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match="truncated"):
        list(json_lines(path))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"a": 1}\n\n{"a": ', "line 3: not a whole JSON object"),
        (b'{"a": 1}\n[1]\n', "line 2: not a JSON object"),
        (b'{"a": 1}\n{"a": "\xe9"}\n', "line 2: not UTF-8"),
        ('{"a": 1}'.encode("utf-16"), "line 1: not UTF-8"),
        (b'{"a": 1}\n{"a": ' + b"[" * 100_000, "line 2: .*nested"),
        (b'{"requests": [\n{"a": 1},\n{"a" 2}]}', "line 3: not valid JSON .item 2"),
        (b'{"requests": [\n{"a": 1}', "line 2: .*ends early"),
        (b'[{"a": 1}]\nmore', "line 2: .*something follows"),
    ],
    ids=range(8),
)
def test_damage_is_an_error_with_its_line(tmp_path, content, message):
    path = tmp_path / "a.jsonl"
    path.write_bytes(content)
    with pytest.raises(InputError, match=message):
        list(json_lines(path))


def test_a_file_that_stops_anywhere_in_a_line_is_said_to_be_cut_short(tmp_path):
    line = json.dumps({"a": {"b": [1.5, None, "ü🙂\n"]}}, ensure_ascii=False).encode()
    path = tmp_path / "a.jsonl"
    for length in range(1, len(line)):
        path.write_bytes(line + b"\n" + line[:length])
        with pytest.raises(InputError, match=r"line 2: .* fetch or copy it again"):
            list(json_lines(path))


def test_a_runaway_line_is_refused(write, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_BYTES", 100)
    with pytest.raises(InputError, match="longer than the limit"):
        list(json_lines(write("a.jsonl", JSONL)))


def test_half_of_an_emoji_becomes_a_character_that_can_be_counted(write):
    for text in ('{"a": "x\\ud83d"}', '[{"a": "x\\ud83d"}]'):
        [line] = json_lines(write("a.jsonl", text))
        assert line.data == {"a": "x\ufffd"}
