"""From a corpus to a `CountedCorpus`, by whichever route the options ask for.

The batches come from this process, from a pool of others, from a cluster or from the cache, and one
`Collector` adds them up. A sample takes a route of its own.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from llmplan import progress
from llmplan.corpus.groups import names_as_written
from llmplan.corpus.read import Corpus
from llmplan.counting.batch import CountedDocuments, Measurements
from llmplan.counting.cache import CorpusChanged, LengthsCache, worth_caching
from llmplan.counting.collect import Collector, CountedCorpus
from llmplan.counting.distinct import RepeatFilter
from llmplan.counting.draw import count_sample
from llmplan.counting.engines import Engines
from llmplan.counting.local import count_locally
from llmplan.counting.options import CountingOptions
from llmplan.counting.pool import PoolCount, workers_worth_starting
from llmplan.errors import InputError
from llmplan.files import StrPath, check_output, check_outside_corpus
from llmplan.notes import Importance, Note, NoteKind
from llmplan.tokenizers.fast import PACKAGE as FAST_PACKAGE
from llmplan.tokenizers.fast import EngineMismatch
from llmplan.units import listing
from llmplan.wording import Wording

SAMPLED_LOCALLY = NoteKind(
    Importance.DETAIL, "A sample is drawn and counted here, not on the cluster."
)
FAST_ENGINE_FAILED_PROBES = NoteKind(
    Importance.DETAIL,
    "The fast engine failed its test on {tokenizers}, so the reference counted all.",
)
FAST_ENGINE_DISAGREED = NoteKind(
    Importance.DETAIL,
    "The fast engine disagreed with the reference tokenizer on a document, so the reference "
    "counted all.",
)


class _BatchSource(NamedTuple):
    """A corpus's batches, and what can be said of the corpus once they have all been taken."""

    batches: Iterator[CountedDocuments]
    share_read: Callable[[], float | None]
    notes: Callable[[], list[Note]]
    hashes: Callable[[], Mapping[str, str]]


def count_corpus(
    options: CountingOptions,
    measurements: Measurements,
    *,
    outputs: Iterable[StrPath | None] = (),
    inputs: Iterable[StrPath | None] = (),
    root: Path = Path(),
    corpus: Corpus | None = None,
) -> CountedCorpus:
    """Return the totals and lengths of the corpus that the options name.

    `outputs` are the files that the caller will write. They are checked against the corpus and the
    other `inputs` first, so that a bad name does not waste a long count. Relative paths in the
    corpus start at `root`, and keep their names. A caller that has opened the `corpus` already, to
    find its columns, gives it here, since a pipe cannot be opened twice.
    """
    if options.sample and measurements.ordered:
        raise InputError(
            Wording(
                "{--pack} and {--per-document} need every document's length, which a sample does "
                "not give. Leave out {--sample}."
            )
        )
    if corpus is None:
        corpus = Corpus(options, root=root)
    corpus.carry(ids=measurements.ids, slots=measurements.slot_columns)
    protected = [*corpus.files, *options.catalogue, *inputs]
    for output in filter(None, outputs):
        check_output(output, protected)
        check_outside_corpus(output, root, options.corpus)

    if options.sample:
        counted = count_sample(corpus, measurements, options.sample, options.seed, options.jobs)
        notes = [*corpus.notes(), *counted.notes]
        if options.scheduler:
            notes.append(SAMPLED_LOCALLY.note())
        counted = counted.with_group_names(names_as_written(corpus.log.groups))
        return _with_origin(counted, corpus, notes, corpus.hashes())

    try:
        return _count_every_document(corpus, measurements, options)
    except CorpusChanged:
        without_cache = options.model_copy(update={"recount": True})
        return count_corpus(without_cache, measurements, root=Path(corpus.root))
    except EngineMismatch:
        if not _can_be_read_twice(corpus):
            raise InputError(
                Wording(
                    "The fast engine disagreed with the reference tokenizer on a document, and a "
                    "stream cannot be read twice. Run it again with {--reference}."
                )
            ) from None
    # The fast engine got a document wrong, so none of its counts can be trusted.
    by_reference = options.model_copy(update={"reference": True})
    counted = count_corpus(by_reference, measurements, root=Path(corpus.root))
    return replace(counted, notes=[*counted.notes, FAST_ENGINE_DISAGREED.note()])


def _count_every_document(
    corpus: Corpus, measurements: Measurements, options: CountingOptions
) -> CountedCorpus:
    engines = Engines(reference_only=options.reference)
    collector = Collector(measurements)
    with ExitStack() as stack:
        cache = None
        if not options.recount and worth_caching(corpus):
            cache = LengthsCache(corpus, measurements, engines, stack)

        if cache is None:
            source = _read(corpus, measurements, options, engines, stack)
        elif cache.holds_everything:
            source = _BatchSource(cache.replay(), lambda: None, cache.reader_notes, corpus.hashes)
        else:
            source = _read(corpus, cache.uncached, options, engines, stack)

        for batch in source.batches:
            collector.add(cache.complete(batch) if cache else batch)
            progress.report(collector.documents, source.share_read())

        reader_notes = source.notes()
        notes = [*reader_notes, *_failed_probe_notes(measurements, engines)]
        if cache and cache.holds_everything:
            names = cache.names_as_written()
        else:
            names = names_as_written(corpus.log.groups)
        counted = collector.finish().with_group_names(names)
        if engines.fast:
            counted = replace(counted, packages=[FAST_PACKAGE])
        counted = _with_origin(counted, corpus, notes, source.hashes())
        return cache.finish(counted, reader_notes) if cache else counted


def _read(
    corpus: Corpus,
    measurements: Measurements,
    options: CountingOptions,
    engines: Engines,
    stack: ExitStack,
) -> _BatchSource:
    """Return the batches that come of reading and counting the corpus, here or on a cluster."""
    repeats = RepeatFilter() if measurements.distinct else None

    def notes() -> list[Note]:
        return [*corpus.notes(), *(repeats.notes(options.split) if repeats else ())]

    if options.scheduler is not None:
        from llmplan.counting.cluster import ClusterCount

        cluster = ClusterCount(options.scheduler, corpus, measurements, engines, stack)
        return _BatchSource(cluster.batches(repeats), corpus.share_read, notes, cluster.hashes)

    # To find repeats, workers would have to read the corpus twice.
    if not repeats and (workers := workers_worth_starting(corpus, options.jobs)):
        pool = PoolCount(workers, corpus, measurements, engines, stack)
        return _BatchSource(pool.batches(), corpus.share_read, notes, pool.hashes)

    documents = corpus.documents()
    if repeats:
        documents = repeats.without_repeats(documents)
    batches = count_locally(
        documents, measurements, options.jobs, engines, corpus.share_read, corpus.plain_text_bytes
    )
    stack.enter_context(closing(batches))
    return _BatchSource(batches, corpus.share_read, notes, corpus.hashes)


def _can_be_read_twice(corpus: Corpus) -> bool:
    """Return whether the corpus is ordinary files, a table, or texts in a list or the like."""
    texts = corpus.options.texts
    is_collection = isinstance(texts, Sized) and not isinstance(texts, Iterator)
    return corpus.rereadable or is_collection or corpus.options.data is not None


def _with_origin(
    counted: CountedCorpus, corpus: Corpus, notes: Sequence[Note], hashes: Mapping[str, str]
) -> CountedCorpus:
    """Return the counts with the notes, files and packages that say where they came from."""
    packages = [*corpus.packages(), *counted.packages]
    return replace(counted, notes=notes, hashes=hashes, files=corpus.files, packages=packages)


def _failed_probe_notes(measurements: Measurements, engines: Engines) -> list[Note]:
    names = [
        tokenizer.name
        for tokenizer in measurements.tokenizers
        if tokenizer.source in engines.failed_probes
    ]
    if not names:
        return []
    return [FAST_ENGINE_FAILED_PROBES.note(tokenizers=listing(names))]
