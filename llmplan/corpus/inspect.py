"""`inspect`: what a corpus holds, and how to name it to the other commands."""

import os
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

from llmplan import progress
from llmplan.blocks import Block
from llmplan.corpus.cells import as_text
from llmplan.corpus.columns import column_names, folded_name
from llmplan.corpus.documents import DEFAULT_ID_COLUMN
from llmplan.corpus.groups import group_of
from llmplan.corpus.options import CorpusOptions, reading_options
from llmplan.corpus.profile import ColumnProfile, ColumnRole, likeliest_text_column
from llmplan.corpus.read import Corpus
from llmplan.corpus.reading import Reading, Records
from llmplan.corpus.text_notes import uncut_tweet_columns
from llmplan.corpus.trees import SparseCells
from llmplan.notes import Importance, NoteKind
from llmplan.options import flag_name
from llmplan.provenance import Provenance
from llmplan.public import CommandLine, command
from llmplan.result import Column, Result, Row, tabulate
from llmplan.units import integer, listing, plural

EXAMPLE_LENGTH = 80  # characters
EXAMPLE_LENGTH_IN_TABLE = 32
# A text's hash takes about 70 bytes in a set, so past this many the duplicates are a lower bound.
TEXTS_REMEMBERED = 3_000_000
ROWS_BETWEEN_REPORTS = 1000  # of progress
_DELIMITER_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}

DUPLICATES_UNDERCOUNTED = NoteKind(
    Importance.CAVEAT, "Only repeats of the first {texts:,} distinct texts were looked for."
)
COLUMNS_FROM_START = NoteKind(
    Importance.DETAIL,
    "Columns are those of the first records.",
    advice="{--text} finds one that comes later.",
)


def _shortened(text: str, length: int = EXAMPLE_LENGTH_IN_TABLE) -> str:
    return text if len(text) <= length else text[: length - len("...")].rstrip() + "..."


class InspectOptions(CorpusOptions):
    """The options of `inspect`, which are those of any command that reads a corpus."""


class InspectRow(Row):
    """One column of the corpus."""

    column: Annotated[str, Column("Column")]
    filled: Annotated[int, Column("Filled")]
    empty: Annotated[int, Column("Empty")]
    mean_characters: Annotated[float | None, Column("Length", integer, drop_order=1)]
    example: Annotated[str | None, Column("Example", _shortened)]
    role: Annotated[ColumnRole | None, Column("Role")]


@dataclass(frozen=True)
class CorpusSummary:
    """The corpus as a whole. This is the `summary` of the JSON output."""

    formats: list[str]
    files: int
    rows: int
    # These three are None where no column is known to be the text.
    documents: int | None
    empty: int | None
    duplicates: int | None  # documents that repeat an earlier one exactly
    groups: int | None
    next_command: str | None


@dataclass(frozen=True, kw_only=True)
class Inspection(Result[InspectRow]):
    """A row for each column of a corpus, and a summary."""

    summary: CorpusSummary
    suggested_text: str | None  # the likeliest text column, where none is known to be the text
    command_words: Sequence[str]  # those of the next command, each quoted for the shell

    def view(self) -> list[Block]:
        """Return the corpus's size, its columns, its documents and the command to run next."""
        blocks = self._description()
        if self.summary.next_command:
            blocks.append(f"Next: {self.summary.next_command}")
        return blocks

    def terminal_view(self, width: int) -> list[Block]:
        """Return the same, with the command's lines continued so that a shell takes it pasted."""
        if not self.command_words or os.name == "nt":
            return self.view()
        continuation = " \\"
        lines = [" "]
        for word in self.command_words:
            if len(f"{lines[-1]} {word}{continuation}") > width:
                lines.append("   ")
            lines[-1] += f" {word}"
        return [*self._description(), "Next:\n" + f"{continuation}\n".join(lines)]

    def extras(self) -> dict[str, Any]:
        """Return the summary, for the JSON output."""
        return {"summary": vars(self.summary)}

    def _description(self) -> list[Block]:
        summary = self.summary
        rows = plural(summary.rows, "row")
        if summary.files > 1:
            rows += f" in {summary.files:,} files"
        size = f"{listing(summary.formats)}: {rows}, {plural(len(self.rows), 'column')}."
        table = [tabulate(self.rows)] if self.rows else []
        return [size, *table, _describe_documents(summary)]


def _describe_documents(summary: CorpusSummary) -> str:
    if summary.documents is None:
        return "No column is plainly the text, so name it with --text."
    documents = plural(summary.documents, "document")
    if summary.groups is not None:
        documents += f" in {plural(summary.groups, 'group')}"
    duplicates = plural(summary.duplicates or 0, "duplicate")
    empty = plural(summary.empty or 0, "empty text")
    return f"{documents}, including {duplicates}. {empty} left out."


@dataclass
class _CorpusSurvey:
    """Tallies columns and documents while a corpus is read as any other command would read it."""

    corpus: Corpus
    # By a column's folded name, and by which column of that name in its file it is.
    profiles: dict[tuple[str, int], ColumnProfile] = field(default_factory=dict)
    formats: list[str] = field(default_factory=list)
    rows: int = 0
    documents: int = 0
    empty: int = 0
    duplicates: int = 0
    text_hashes: set[int] = field(default_factory=set)
    text_is_known: bool = True  # in every file
    columns_from_start: bool = False  # in any file
    uncut_tweets: str | None = None  # the value of --text that reads whole tweets

    def read(self) -> None:
        """Read the whole corpus."""
        if self.corpus.options.texts is None:
            for document in self.corpus.documents(self._observe):
                self._add_document(document.text)
            return
        # Texts from Python are shown as a table of one column.
        profile = ColumnProfile("text", role="text")
        self.profiles[profile.name, 1] = profile
        self.formats.append("Texts")
        for document in self.corpus.documents():
            self.rows += 1
            profile.add(document.text)
            self._add_document(document.text)

    def _add_document(self, text: str) -> None:
        if not text:
            self.empty += 1
            return
        self.documents += 1
        text_hash = hash(text)
        if text_hash in self.text_hashes:
            self.duplicates += 1
        elif len(self.text_hashes) < TEXTS_REMEMBERED:
            self.text_hashes.add(text_hash)

    def _observe(self, reading: Reading, records: Records) -> Records:
        """Add the records of one file to the profiles of its columns, and pass them on."""
        file_format = _describe_format(reading)
        if file_format not in self.formats:
            self.formats.append(file_format)
        if not reading.picked.text_names:
            self.text_is_known = False
        self.uncut_tweets = self.uncut_tweets or uncut_tweet_columns(reading)
        self.columns_from_start |= reading.columns_from_start
        profiles = self._profiles_of(reading)
        # Each record ends with a cell for every column of its file.
        first_position = len(reading.picked.indices) - len(profiles)
        for number, cells in records:
            if isinstance(cells[-1], SparseCells):
                for index, cell in cells[-1].items():
                    profiles[index].add(as_text(cell))
            else:
                for profile, cell in zip(profiles, cells[first_position:], strict=False):
                    profile.add(as_text(cell))
            self.rows += 1
            if self.rows % ROWS_BETWEEN_REPORTS == 0:
                progress.report(self.rows, self.corpus.share_read())
            yield number, cells

    def _profiles_of(self, reading: Reading) -> list[ColumnProfile]:
        """Return the profile of each of a file's columns, which other files may share."""
        picked = reading.picked
        times_seen: Counter[str] = Counter()
        profiles = []
        for name in column_names(picked.header):
            times_seen[folded_name(name)] += 1
            key = folded_name(name), times_seen[folded_name(name)]
            profiles.append(self.profiles.setdefault(key, ColumnProfile(name)))
        id_position = picked.positions.get(self.corpus.options.id or DEFAULT_ID_COLUMN)
        if id_position is not None:
            profiles[picked.indices[id_position]].role = "id"
        for position in picked.text_positions:
            profiles[picked.indices[position]].role = "text"
        return profiles


COMMAND_LINE = CommandLine(
    help="""Show what a corpus holds, and the command to run next.

    Lists each column with its filled and empty cells, their mean length in characters and an
    example, and says which column would be read as the text.""",
    examples=[
        "inspect speeches.csv",
        "inspect survey.sav --text answer",
        "inspect transcripts/ --element u",
    ],
)


@command(InspectOptions, COMMAND_LINE)
def inspect_corpus(options: InspectOptions) -> Inspection:
    """List a corpus's columns, with an example of each, and say which would be the text."""
    corpus = Corpus(options, ids=True)
    survey = _CorpusSurvey(corpus)
    survey.read()
    notes = corpus.notes()
    if len(survey.text_hashes) >= TEXTS_REMEMBERED:
        notes.append(DUPLICATES_UNDERCOUNTED.note(texts=TEXTS_REMEMBERED))
    if survey.columns_from_start:
        notes.append(COLUMNS_FROM_START.note())

    profiles = list(survey.profiles.values())
    suggested_text = None
    command_words = []
    if profiles and options.corpus:
        suggested_text = None if survey.text_is_known else likeliest_text_column(profiles)
        whole_tweets = None if options.text else survey.uncut_tweets
        command_words = _count_command(options, suggested_text or whole_tweets)
    files = corpus.sources if options.corpus else []
    summary = CorpusSummary(
        formats=survey.formats or ["Empty"],
        files=sum(source.name not in corpus.log.unreadable for source in files),
        rows=survey.rows,
        documents=survey.documents if survey.text_is_known else None,
        empty=survey.empty if survey.text_is_known else None,
        duplicates=survey.duplicates if survey.text_is_known else None,
        groups=len(set(map(group_of, corpus.log.groups))) if options.by else None,
        next_command=" ".join(command_words) or None,
    )
    return Inspection(
        rows=[_row(profile, survey.rows) for profile in profiles],
        findings=notes,
        provenance=Provenance.of(
            "inspect", options, inputs=corpus.hashes(), packages=corpus.packages()
        ),
        summary=summary,
        suggested_text=suggested_text,
        command_words=command_words,
    )


def _row(profile: ColumnProfile, rows: int) -> InspectRow:
    return InspectRow(
        column=profile.name,
        filled=profile.filled,
        empty=rows - profile.filled,
        mean_characters=profile.characters / profile.filled if profile.filled else None,
        example=_example(profile),
        role=profile.role,
    )


def _example(profile: ColumnProfile) -> str | None:
    """Return the start of a column's first text, on one line."""
    for cell in profile.sample:
        if words := cell.split():
            return _shortened(" ".join(words), EXAMPLE_LENGTH)
    return "" if profile.filled else None


def _describe_format(reading: Reading) -> str:
    """Return a file's format, as in "CSV (commas)" or "Excel (sheet 'B')"."""
    label = reading.source.read_as.label
    label = label[0].upper() + label[1:]
    delimiter = reading.delimiter or ""
    detail = reading.section or _DELIMITER_NAMES.get(delimiter, delimiter)
    return f"{label} ({detail})" if detail else label


def _count_command(options: InspectOptions, suggested_text: str | None) -> list[str]:
    """Return the words of the command that counts this corpus, each quoted for the shell."""
    words = ["llmplan", "count", *options.corpus]
    if suggested_text is not None:
        words += ["--text", suggested_text]
    for name, value in reading_options(options).items():
        if value is True:
            words.append(flag_name(name))
        elif value:
            values = [value] if isinstance(value, str) else value
            for one_value in values:
                words += [flag_name(name), one_value]
    return [_quoted_for_shell(word) for word in words]


def _quoted_for_shell(word: str) -> str:
    quoted = shlex.quote(word)
    if os.name == "nt" and quoted != word:
        return f'"{word}"'  # the Windows command prompt knows no single quotes
    return quoted
