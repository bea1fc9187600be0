"""A large corpus's lengths, kept so that the next question about it needs no counting.

Each entry has a row per document, and some metadata about the corpus as a whole. No kind of
entry holds text or ids:

- The sizes entry holds what the reader found. Its columns are the group's number, characters, bytes
  and, if they were counted, words. Its metadata has the groups' names and the reader's notes.
- Each tokenizer has a counts entry, so a new model costs only its own. That has a column of tokens
  for each distinct scenario. Its metadata has the distortion, and which engine counted.
- Each layout has a slots entry, so a new prompt costs only its own. Its columns are the copies, the
  joins, and the cells' tokens in each distinct scenario. Only a hash of the prompt is in its key.

An entry is found by file names, sizes and options, and used only if the SHA-256 of every file
agrees. So a corpus that is new is not hashed before counting starts.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path

import numpy as np

from llmplan.corpus.options import reading_options
from llmplan.corpus.read import Corpus
from llmplan.counting.batch import (
    CountedDocuments,
    Measurements,
    as_range,
    distinct_scenarios,
    number_groups,
)
from llmplan.counting.cells import SlotCounts
from llmplan.counting.collect import CountedCorpus
from llmplan.counting.distortion import Distortion
from llmplan.counting.engines import Engines
from llmplan.counting.layout import Layout
from llmplan.counting.lengths import Group
from llmplan.counting.store import BLOCK_ROWS, DraftEntry, StoredEntry, code_fingerprint, trim_cache
from llmplan.files import sha256_text
from llmplan.notes import Importance, Note, NoteKind
from llmplan.tokenizers.base import Tokenizer
from llmplan.tokenizers.fast import PACKAGE as FAST_PACKAGE
from llmplan.tokenizers.load import fingerprint
from llmplan.version import __version__

MIN_BYTES = 5_000_000  # of files; fewer are counted in about the time that llmplan takes to start
LONGEST_GROUP = 100  # characters; a longer name is more likely somebody's text than a label

FROM_CACHE = NoteKind(
    Importance.CHOICE,
    "{lengths} are cached from an earlier run on the same content;",
    advice="{--recount} counts again.",
)


class CorpusChanged(Exception):
    """The corpus changed while cached lengths were being joined to new ones."""


def worth_caching(corpus: Corpus) -> bool:
    """Return whether the corpus is ordinary files, and large enough for the cache to save time."""
    total_bytes = sum(source.size or 0 for source in corpus.sources)
    return corpus.rereadable and total_bytes >= MIN_BYTES


class LengthsCache:
    """The cache's part in one pass over a corpus, which must not have been read yet.

    Take the batches from `replay` if the cache `holds_everything`, and else count what is
    `uncached`. Give every batch to `complete`, and their sum to `finish`. `stack` closes the files.
    """

    def __init__(
        self, corpus: Corpus, measurements: Measurements, engines: Engines, stack: ExitStack
    ) -> None:
        self._corpus = corpus
        self._measurements = measurements
        self._engines = engines
        self._stack = stack
        self._stamps_at_start = _file_stamps(corpus)
        self._group_numbers: dict[Group, int] = {}

        corpus_key = _corpus_key(corpus, measurements.distinct)
        self._cached_sizes = self._usable_entry(corpus_key, measurements.counts_words)
        self._new_sizes = None if self._cached_sizes else DraftEntry(corpus_key, stack)
        self._cached_counts: dict[Tokenizer, StoredEntry] = {}
        self._new_counts: dict[Tokenizer, DraftEntry] = {}
        for tokenizer in measurements.tokenizers:
            key = _counts_key(corpus_key, tokenizer)
            if entry := self._usable_entry(key, measurements.describe):
                self._cached_counts[tokenizer] = entry
            else:
                self._new_counts[tokenizer] = DraftEntry(key, stack)
        self._cached_slots: dict[Layout, StoredEntry] = {}
        self._new_slots: dict[Layout, DraftEntry] = {}
        for layout in measurements.counted_layouts:
            key = _slots_key(corpus_key, layout)
            if entry := self._usable_entry(key, described=False):
                self._cached_slots[layout] = entry
            else:
                self._new_slots[layout] = DraftEntry(key, stack)
        self._cached_tokens = [*self._cached_counts.values(), *self._cached_slots.values()]

    @property
    def holds_everything(self) -> bool:
        """Whether the corpus need not be read. It must be if ids are wanted, as none are kept."""
        return not (self._has_drafts or self._measurements.ids)

    @property
    def uncached(self) -> Measurements:
        """The measurements without the tokenizers and layouts whose counts are cached."""
        tokenizers = tuple(self._new_counts)
        return replace(self._measurements, tokenizers=tokenizers, uncounted=(*self._cached_slots,))

    @property
    def _has_drafts(self) -> bool:
        return bool(self._new_sizes or self._new_counts or self._new_slots)

    def replay(self) -> Iterator[CountedDocuments]:
        """Yield the batches from the sizes entry, in place of reading the corpus."""
        entry = self._cached_sizes
        assert entry
        names = entry.metadata["groups"]
        while entry.unread_rows:
            columns = entry.read(min(BLOCK_ROWS, entry.unread_rows))
            groups, characters, utf8_bytes, *words = columns
            # A batch names only the groups that occur in it, so they are numbered afresh.
            occurs = np.bincount(groups) > 0
            position_in_batch = np.cumsum(occurs) - 1
            yield CountedDocuments(
                group_names=[names[number] for number in np.flatnonzero(occurs)],
                groups=position_in_batch[groups],
                ids=None,
                characters=characters,
                utf8_bytes=utf8_bytes,
                words=words[0] if self._measurements.counts_words else None,
                counts={},
                distortions={},
            )

    def reader_notes(self) -> list[Note]:
        """Return the notes that the reader made when the sizes entry was written."""
        assert self._cached_sizes
        return [Note.from_json(note) for note in self._cached_sizes.metadata["notes"]]

    def names_as_written(self) -> dict[str, str]:
        """Return how the corpus spells its groups, as it did when the sizes entry was written."""
        assert self._cached_sizes
        return dict(self._cached_sizes.metadata["renamed"])

    def complete(self, batch: CountedDocuments) -> CountedDocuments:
        """Keep what is new in the next batch, and return the batch with the cached counts added."""
        self._append_to_drafts(batch)
        documents = len(batch.groups)
        if any(entry.unread_rows < documents for entry in self._cached_tokens):
            raise CorpusChanged
        counts = dict(batch.counts)
        for tokenizer, entry in self._cached_counts.items():
            counts[tokenizer] = as_range(entry.read(documents))
        slots = dict(batch.slots)
        for layout, entry in self._cached_slots.items():
            copies, joins, *cells = entry.read(documents)
            slots[layout] = SlotCounts(copies, as_range(cells), joins)
        return replace(batch, counts=counts, slots=slots)

    def finish(self, counted: CountedCorpus, reader_notes: Sequence[Note]) -> CountedCorpus:
        """Save what is new, and return the corpus with what was cached about it as a whole."""
        content = _digest(counted.hashes)
        files_changed = _file_stamps(self._corpus) != self._stamps_at_start
        for entry in self._cached_tokens:
            if files_changed or entry.unread_rows or entry.metadata["content"] != content:
                raise CorpusChanged
        if not files_changed:
            self._save_drafts(counted, reader_notes, content)
        if not self._cached_tokens:
            return counted
        return self._with_cached_metadata(counted)

    def _usable_entry(self, key: str, described: bool) -> StoredEntry | None:
        """Return the entry, if it fits. One that is `described` has words or distortions too."""
        entry = StoredEntry.find(key, self._stack)
        if entry is None:
            return None
        if described and not entry.metadata["described"]:
            return None
        if self._engines.reference_only and entry.metadata.get("fast"):
            return None
        # This comes last, since hashing reads every file.
        if entry.metadata["content"] != _digest(self._corpus.hashes()):
            return None
        return entry

    def _append_to_drafts(self, batch: CountedDocuments) -> None:
        if self._new_sizes:
            groups = number_groups(batch.group_names, self._group_numbers)[batch.groups]
            columns = [groups, batch.characters, batch.utf8_bytes]
            if batch.words is not None:
                columns.append(batch.words)
            self._new_sizes.append(columns)
        for tokenizer, draft in self._new_counts.items():
            counts = batch.counts[tokenizer]
            draft.append([counts.at(scenario) for scenario in distinct_scenarios(tokenizer)])
        for layout, draft in self._new_slots.items():
            slots = batch.slots[layout]
            cells = [slots.cells.at(scenario) for scenario in distinct_scenarios(layout.tokenizer)]
            draft.append([slots.copies, slots.joins, *cells])

    def _save_drafts(
        self, counted: CountedCorpus, reader_notes: Sequence[Note], content: str
    ) -> None:
        group_names = list(self._group_numbers)
        names_are_labels = all(len(name or "") <= LONGEST_GROUP for name in group_names)
        if self._new_sizes and names_are_labels:
            notes = [note.as_json() for note in reader_notes]
            has_words = self._measurements.counts_words
            about_corpus = {"groups": group_names, "renamed": counted.renamed, "notes": notes}
            self._new_sizes.save({"content": content, "described": has_words, **about_corpus})
        for tokenizer, draft in self._new_counts.items():
            distortion = counted.distortions.get(tokenizer)
            metadata = {
                "content": content,
                "described": self._measurements.describe,
                "fast": tokenizer.source in self._engines.fast,
                "distortion": asdict(distortion) if distortion else None,
            }
            draft.save(metadata)
        for layout, draft in self._new_slots.items():
            is_fast = layout.tokenizer.source in self._engines.fast
            draft.save({"content": content, "fast": is_fast})
        if self._has_drafts:
            trim_cache()

    def _with_cached_metadata(self, counted: CountedCorpus) -> CountedCorpus:
        """Return the corpus with the cached distortions and engines, and a note of the cache."""
        distortions = dict(counted.distortions)
        packages = list(counted.packages)
        for tokenizer, entry in self._cached_counts.items():
            if self._measurements.describe and entry.metadata["distortion"]:
                distortions[tokenizer] = Distortion(**entry.metadata["distortion"])
        for entry in self._cached_tokens:
            if entry.metadata["fast"] and FAST_PACKAGE not in packages:
                packages.append(FAST_PACKAGE)
        some_are_new = bool(self._new_counts or self._new_slots)
        note = FROM_CACHE.note(lengths="Some lengths" if some_are_new else "Lengths")
        notes = [*counted.notes, note]
        return replace(counted, distortions=distortions, notes=notes, packages=packages)


def _corpus_key(corpus: Corpus, distinct: bool) -> str:
    """Return a hash of all that decides which documents are read, apart from the files' content."""
    # The slots' columns usually have no say in which documents there are, and prompts then share
    # the texts' lengths. But they can decide which rows repeat, and which files are skipped.
    columns: Sequence[str] = ()
    if not corpus.slots.has_text:
        columns = corpus.slots.names  # whose order decides between equally long cells
    elif distinct or corpus.options.skip_unreadable:
        columns = sorted(corpus.slots.names)
    return _digest(
        __version__,
        code_fingerprint(),
        {package: version(package) for package in corpus.packages()},
        reading_options(corpus.options),
        [columns, corpus.slots.has_text, distinct],
        [(source.name, source.format, source.size) for source in corpus.sources],
        [str(note) for note in corpus.log.notes()],  # so far, the files that were passed over
    )


def _counts_key(corpus_key: str, tokenizer: Tokenizer) -> str:
    """Return a hash of all that decides a tokenizer's counts, apart from the files' content."""
    reference_package = "tiktoken" if tokenizer.source.family == "openai" else "tokenizers"
    return _digest(corpus_key, fingerprint(tokenizer), version(reference_package))


def _slots_key(corpus_key: str, layout: Layout) -> str:
    """Return a hash of all that decides a layout's counts, apart from the files' content."""
    texts = [asdict(text) for text in layout.texts]
    return _digest(_counts_key(corpus_key, layout.tokenizer), texts)


def _file_stamps(corpus: Corpus) -> dict[Path, tuple[int, ...]] | None:
    """Return what the file system says of each file, or None if a file has gone.

    The stamps reveal an edit between the hashing of a file and its reading. They are never a reason
    to skip either.
    """
    stamps: dict[Path, tuple[int, ...]] = {}
    for file in corpus.files:
        try:
            status = file.stat()
        except OSError:
            return None
        stamps[file] = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return stamps


def _digest(*parts: object) -> str:
    return sha256_text(json.dumps(parts, sort_keys=True))
