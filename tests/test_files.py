import errno
import os
from contextlib import nullcontext
from pathlib import Path

import pytest

from llmplan import InputError
from llmplan.files import atomic_write, check_output, check_outside_corpus, read_small_text


def test_a_failed_write_leaves_the_old_file_and_no_other(write, tmp_path):
    path = write("out.csv", "old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_an_input_is_safe_under_another_name(write, tmp_path):
    source = write("in.csv", "text")
    (tmp_path / "link.csv").symlink_to(source)
    with pytest.raises(InputError, match="input"), atomic_write(tmp_path / "link.csv", [source]):
        pass
    assert source.read_text() == "text"


def test_a_full_disk_names_the_users_file(write, tmp_path):
    path = write("out.csv", "old")
    with pytest.raises(InputError, match=r"out\.csv: No space"), atomic_write(path):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_a_file_that_word_has_open_is_refused_before_any_work(write, monkeypatch):
    def in_use(*_):
        raise PermissionError(errno.EACCES, "It is being used by another process")

    monkeypatch.setattr(Path, "rename", in_use)
    with pytest.raises(InputError, match=r"methods\.docx: .* open in Word"):
        check_output(write("methods.docx", "old"))


@pytest.mark.parametrize(
    ("output", "corpus", "is_refused"),
    [
        ("texts/n.csv", "texts", True),
        ("texts/more/n.csv", "texts/", True),
        ("link/n.csv", "texts", True),
        ("texts/n.csv", "~/texts", True),
        ("n.csv", ".", True),
        ("texts/n.csv", "texts/*.csv", True),
        ("texts/more/n.csv", "texts/*", True),
        ("texts/more/n.csv", "**/*.csv", True),
        ("texts/n.csv", "texts/*.txt", False),
        ("texts/more/n.csv", "texts/*.csv", False),
        ("texts.csv", "texts", False),
        ("n.csv", "-", False),
    ],
)
def test_an_output_stays_out_of_the_corpus(tmp_path, monkeypatch, output, corpus, is_refused):
    root = tmp_path / "study [2026]"
    (root / "texts" / "more").mkdir(parents=True)
    (root / "link").symlink_to(root / "texts")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(root))
    refusal = pytest.raises(InputError, match="part of the corpus")
    with refusal if is_refused else nullcontext():
        check_outside_corpus(root / output, root, [corpus])


def test_windows_text_reads_as_any_other(write):
    assert read_small_text(write("a.txt", "\ufeffa\r\nb"), limit_mb=1) == "a\nb"


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (None, "Cannot read"),
        (b"ok\ncaf\xe9", "line 2: not UTF-8"),
        (b"a" * 1_000_001, "limit of 1 MB"),
    ],
    ids=["missing", "encoding", "huge"],
)
def test_a_refusal_is_about_the_file(tmp_path, content, says):
    path = tmp_path / "a.txt"
    if content:
        path.write_bytes(content)
    with pytest.raises(InputError, match=says) as refusal:
        read_small_text(path, limit_mb=1)
    assert refusal.value.about == str(path)
