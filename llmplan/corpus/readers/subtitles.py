"""WebVTT and SubRip subtitles, and the transcripts of meetings that are saved as such.

The libraries for these formats pass over a damaged cue without a word, so the cues are found here.
See https://www.w3.org/TR/webvtt1/#file-structure; SubRip has the same blocks.
"""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from llmplan.corpus import limits
from llmplan.corpus.columns import folded_name
from llmplan.corpus.readers import export
from llmplan.corpus.reading import Reading, Records
from llmplan.notes import Importance, NoteKind

Block = tuple[list[tuple[int, str]], bool]  # numbered lines, and whether a blank line ends them

TURN_COLUMNS = ("speaker", "start", "end")
# Zoom writes "Name: " before the words. So many of a file's cues must start so, for it to count.
SHARE_WITH_NAMES = 0.8
# Captions roll if more than this share of the cues of several lines open with a repeat.
SHARE_ROLLING = 0.5

_TIME = r"(?:\d+:)?\d\d?:\d\d?(?:[.,]\d+)?"
_TIMES = re.compile(rf"\s*(?P<start>{_TIME})\s*-->\s*(?P<end>{_TIME})(?:\s.*)?")
_BROKEN_TIMES = re.compile(r"\s*\d\d:\d\d:\d\d[.,]\d*[\s>\d:.,-]*|\s*\d+:\S*\s*-->.*")
# A cue's number, the start of its times, or the id that Teams gives it.
_START_OF_CUE = re.compile(r"\d[\d:.,\s>-]*|[\da-f]{8}[\da-f/-]*")
_NOT_SPOKEN = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?:\s|$)")
_VOICE = re.compile(r"<v(?:\.[^\s<>]+)?\s([^<>]*)>")
# Such as <i>, <00:01.500> and {\an8}. Other words in angle brackets, such as <laughs>, are text.
_TAG = re.compile(
    r"</?(?:[bciusvp]|em|strong|font|span|lang|ruby|rt)(?:[.\s][^<>]*)?>|<[\d:.]+>|\{\\[^{}]*\}",
    re.IGNORECASE,
)
_LINE_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
_TIMED_WORD = re.compile(r"<[\d:.]+><c>")
_NAME_AND_COLON = re.compile(r"([^:\n.!?][^:\n!?]{0,60}): ")

HAS_SPEAKERS = NoteKind(
    Importance.DETAIL,
    "The speakers are named in {files}.",
    advice="{--by:speaker} makes a document of each turn.",
)
ROLLING_CAPTIONS = NoteKind(
    Importance.CAVEAT,
    "Left out {count} that the rolling captions of {files} show again.",
    methods="We left out {count} that the rolling captions of {files} show again.",
)


@dataclass
class Cue:
    """The lines that are shown together, with their tags."""

    start: str
    end: str
    lines: list[str] = field(default_factory=list)


@dataclass
class SpokenLine:
    """One line of a cue, without its tags."""

    text: str
    speaker: str  # '' if the file does not say
    cue: Cue


def read(reading: Reading) -> Records:
    """Yield all that is said as one record, or a record for each turn if a column is asked for."""
    cues = _cues(reading)
    lines = list(_spoken_lines(cues, has_entities=reading.source.format == "vtt"))
    if _is_rolling(cues):
        lines = _without_repeats(reading, lines)
    request = reading.request
    names = {folded_name(name) for name in [*request.texts, *request.slots]}
    if request.required or names.intersection(TURN_COLUMNS):
        reading.take_for(reading.source.read_as._replace(unit="record"))
        export.note_export(reading, "one document a speaker's turn")
        turns = enumerate(_turns(lines), 1)
        yield from export.records_of(reading, ["text", *TURN_COLUMNS], turns)
        return
    export.note_export(reading, "one document of the spoken lines")
    if any(line.speaker for line in lines):
        reading.note(HAS_SPEAKERS)
    yield from reading.one_document("\n".join(line.text for line in lines))


def _cues(reading: Reading) -> list[Cue]:
    """Return the file's cues, or raise an error at anything that is no part of the format."""
    cues: list[Cue] = []
    has_notes = reading.source.format == "vtt"
    for block, is_closed in _with_numbers_joined(_blocks(reading)):
        first_number, first_line = block[0]
        last_number, last_line = block[-1]
        has_times = any(_TIMES.fullmatch(line) for _, line in block)
        if not has_times and (has_notes or not cues) and _NOT_SPOKEN.match(first_line):
            continue
        if not has_times and not cues:
            raise export.damaged(reading, f"line {first_number}", "this is no cue")
        if not has_times and first_line == str(len(cues) + 1) and len(block) > 1:
            raise export.damaged(reading, f"line {first_number + 1}", "this cue has no times")
        # A cut within the words of a cue cannot be told from their end.
        stops_early = (
            _TIMES.fullmatch(last_line) if has_times else _START_OF_CUE.fullmatch(last_line)
        )
        if stops_early and not is_closed:
            raise export.damaged(reading, f"line {last_number}", "the last cue has no words")
        _add_block(reading, block, cues)
    return cues


def _blocks(reading: Reading) -> Iterator[Block]:
    """Yield each run of filled lines, with their numbers, and whether a blank ends it."""
    block = []
    characters = 0
    with reading.open_text() as stream:
        for number, line in enumerate(stream, 1):
            characters += len(line)
            if characters > limits.MAX_DOCUMENT:
                raise reading.too_long()
            if line := line.lstrip("\ufeff").rstrip():
                block.append((number, line))
            elif block:
                yield block, True
                block = []
    if block:
        yield block, False


def _with_numbers_joined(blocks: Iterator[Block]) -> Iterator[Block]:
    """Yield the blocks, with a number that stands apart from its times joined to them.

    Line ends that were converted twice leave a blank line after every line.
    """
    held: list[Block] = []
    for lines, is_closed in blocks:
        if held and _TIMES.fullmatch(lines[0][1]):
            number_lines, _ = held.pop()
            lines = number_lines + lines
        yield from held
        held = []
        if len(lines) == 1 and lines[0][1].isdecimal():
            held = [(lines, is_closed)]
        else:
            yield lines, is_closed
    yield from held


def _add_block(reading: Reading, block: Sequence[tuple[int, str]], cues: list[Cue]) -> None:
    """Add a block's cues to the list. Lines above any times go on with the cue before."""
    is_in_header = block[0][1].startswith("WEBVTT")
    next_lines = [*(line for _, line in block[1:]), ""]
    for index, ((number, line), next_line) in enumerate(zip(block, next_lines, strict=True)):
        # An identifier opens its block, except in files that have lost their blank lines.
        is_identifier = _TIMES.fullmatch(next_line) and (index == 0 or line.strip().isdecimal())
        if times := _TIMES.fullmatch(line):
            cues.append(Cue(times["start"], times["end"]))
            is_in_header = False
        elif _BROKEN_TIMES.fullmatch(line):
            raise export.damaged(reading, f"line {number}", "a cue's times are not whole")
        elif cues and not is_identifier and not is_in_header:
            cues[-1].lines.append(line)


def _spoken_lines(cues: Sequence[Cue], has_entities: bool) -> Iterator[SpokenLine]:
    """Yield the lines of each cue, each with its speaker."""
    names = [_NAME_AND_COLON.match(cue.lines[0]) if cue.lines else None for cue in cues]
    has_names = sum(map(bool, names)) >= SHARE_WITH_NAMES * len(cues)
    for cue, name in zip(cues, names, strict=True):
        speaker = name[1] if name and has_names else ""
        for line in cue.lines:
            if voice := _VOICE.search(line):
                speaker = html.unescape(voice[1]).strip()
            text = _TAG.sub("", _LINE_BREAK.sub("\n", line)).strip()
            if text:
                yield SpokenLine(html.unescape(text) if has_entities else text, speaker, cue)


def _is_rolling(cues: Sequence[Cue]) -> bool:
    """Return whether cues show the line before them again, as automatic captions do."""
    if any(_TIMED_WORD.search(line) for cue in cues for line in cue.lines):
        return True
    # Once converted to SubRip, they have no tags to show it.
    filled = [cue.lines for cue in cues if cue.lines]
    repeats = [lines[0] == before[-1] for before, lines in pairwise(filled) if len(lines) > 1]
    return sum(repeats) > max(SHARE_ROLLING * len(repeats), 1)


def _without_repeats(reading: Reading, lines: Sequence[SpokenLine]) -> list[SpokenLine]:
    """Return each line once. YouTube's automatic captions show it in three cues as it rolls up."""
    kept = [next(repeats) for _, repeats in groupby(lines, key=lambda line: line.text)]
    if len(kept) < len(lines):
        reading.note(ROLLING_CAPTIONS, count=len(lines) - len(kept), noun="line")
    return kept


def _turns(lines: Sequence[SpokenLine]) -> Iterator[export.Fields]:
    """Yield each run of lines by one speaker. A cue that names no speaker is a turn of its own."""
    for _, run in groupby(lines, key=lambda line: line.speaker or id(line.cue)):
        turn = list(run)
        yield {
            "text": "\n".join(line.text for line in turn),
            "speaker": turn[0].speaker,
            "start": turn[0].cue.start,
            "end": turn[-1].cue.end,
        }
