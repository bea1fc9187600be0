"""One task's folder: its requests, its index and its manifest."""

import datetime
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from llmplan.batch.write.api import file_limits
from llmplan.batch.write.design import DesignToWrite, DesignWriter
from llmplan.batch.write.earlier import AnswerTable, files_for_slots
from llmplan.batch.write.options import WritingOptions
from llmplan.batch.write.planned import planned_figures
from llmplan.batch.write.result import RequestFileRow, RequestsResult
from llmplan.batchfiles.manifest import FORMAT, MANIFEST_NAME, Manifest, RequestFile
from llmplan.batchfiles.write.atomic_folder import atomic_folder, check_new_folder
from llmplan.batchfiles.write.files import FileLimits, IndexWriter, RequestFileWriter
from llmplan.catalogue.catalogue import Catalogue
from llmplan.errors import InputError
from llmplan.files import check_outside_corpus
from llmplan.models.named import NamedModel
from llmplan.notes import Note, merge_subjects
from llmplan.provenance import Provenance
from llmplan.version import __version__
from llmplan.wording import Wording


class BatchWriter:
    """Writes one task for one model. The task has a design for each of its crossed prompts."""

    def __init__(
        self,
        designs: Sequence[DesignToWrite],
        model: NamedModel,
        writing: WritingOptions,
        catalogue: Catalogue,
    ) -> None:
        if not writing.show:
            check_new_folder(str(writing.output))
            corpus = designs[0].design.corpus
            assert corpus
            check_outside_corpus(str(writing.output), corpus.root, corpus.options.corpus)
        self._model = model
        self._writing = writing
        self._catalogue = catalogue
        self._task = designs[0].design.task
        self._day = vars(designs[0].design.options)["date"] or datetime.date.today()
        slots = [task for each in designs for task in each.design.template.earlier_tasks]
        files = files_for_slots(writing.earlier, list(dict.fromkeys(slots)))
        self._answers = {task: AnswerTable(file) for task, file in files.items()}
        self._designs = [
            DesignWriter(design, model, writing, self._answers, self._day) for design in designs
        ]

    def run(self) -> RequestsResult:
        """Write the folder, or under --show only make the first request."""
        if self._writing.show:
            return self._show()
        with atomic_folder(str(self._writing.output)) as folder:
            files = self._write_requests(folder)
            if not files[0].requests:
                raise self._no_requests()
            manifest = self._manifest(files)
            (folder / MANIFEST_NAME).write_bytes(manifest.as_bytes())
            return RequestsResult(
                rows=[self._row(file) for file in files],
                findings=self._notes(whole_run=True),
                provenance=self._provenance(),
                folder=self._writing.output,
                planned=manifest.planned,
            )

    def _write_requests(self, folder: Path) -> list[RequestFile]:
        first = self._designs[0]
        limits = FileLimits.of(file_limits(first.entry, first.api), self._writing.queue_limit)
        with (
            closing(RequestFileWriter(folder, limits)) as files,
            closing(IndexWriter(folder, has_prompts=bool(first.prompt))) as index,
        ):
            for design in self._designs:
                design.write(files, index)
            files.finish()
        return files.files

    def _show(self) -> RequestsResult:
        shown = self._designs[0].first_request()
        if shown is None:
            raise self._no_requests()
        row = RequestFileRow(
            model=self._model.name,
            file=None,
            requests=1,
            input_tokens=shown.input.point,
            bytes=len(shown.line),
        )
        notes = self._notes(whole_run=False)
        return RequestsResult(
            rows=[row], findings=notes, provenance=self._provenance(), shown=shown
        )

    def _row(self, file: RequestFile) -> RequestFileRow:
        figures = file.model_dump(include={"requests", "input_tokens", "bytes"})
        return RequestFileRow(model=self._model.name, file=file.name, **figures)

    def _notes(self, *, whole_run: bool) -> list[Note]:
        notes = [note for design in self._designs for note in design.notes(whole_run=whole_run)]
        return merge_subjects(notes)

    def _no_requests(self) -> InputError:
        reasons = [note.for_terminal for note in self._designs[0].exclusions()]
        return InputError(Wording.joined("There are no requests to write.", *reasons))

    def _provenance(self) -> Provenance:
        resolved = self._writing.model_dump(
            mode="json", include={"set", "queue_limit", "sample", "earlier"}, exclude_none=True
        )
        resolved["date"] = self._day.isoformat()
        parts = [design.provenance(self._catalogue, **resolved) for design in self._designs]
        provenance = parts[0]
        if len(parts) > 1:
            provenance = Provenance.of_several([({}, part) for part in parts])
        inputs = dict(provenance.inputs)
        for table in self._answers.values():
            inputs |= table.hashes
        return replace(provenance, inputs=inputs)

    def _manifest(self, files: list[RequestFile]) -> Manifest:
        provenance = self._provenance()
        figures = [design.tally.figures() for design in self._designs]
        return Manifest(
            format=FORMAT,
            llmplan=__version__,
            api=self._designs[0].api,
            model=self._model.id,
            task=self._task,
            files=files,
            planned=planned_figures(figures, self._day),
            settings=dict(provenance.settings),
            inputs=dict(provenance.inputs),
            catalogue=dict(provenance.catalogue),
        )
