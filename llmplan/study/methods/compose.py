"""The whole methods text. It states only what the plan and its results show."""

from llmplan.output.manuscript import Manuscript
from llmplan.study.analyses import ANALYSES
from llmplan.study.lock import Lock
from llmplan.study.methods import checklist, corpus, models, record, requests, usage, windows
from llmplan.study.study import Study
from llmplan.version import __version__

TITLE = "Methods: planned use of language models"


def compose(study: Study, lock: Lock, lock_name: str, *, figures: bool = True) -> Manuscript:
    """Return a study's methods text, with its appendices and its checklist."""
    title = study.plan.top.title or study.tense.of(TITLE, "Methods: use of language models")
    manuscript = Manuscript(title, figures, study.plan.paths.shortened)
    manuscript.paragraph(
        study.tense.of(
            f"The quantities below are planned: we calculated them with llmplan {__version__} from "
            "the study’s materials and design, and they are not a record of actual use.",
            "The versions, dates and tokens under Use and cost are those that the run recorded. We "
            f"calculated the other quantities with llmplan {__version__}, from the study’s "
            "materials and design.",
        ),
        "A quantity that rests on an approximation or an assumption is called an estimate and is "
        "given with its range. A range spans the stated assumptions, and is a confidence interval "
        "only where we say so.",
    )
    about = study.plan.top.about
    manuscript.paragraph(about.task)
    corpus.write(manuscript, study)
    models.write(manuscript, study)
    requests.write(manuscript, study)
    windows.write(manuscript, study)
    if study.bill:
        usage.write(manuscript, study, study.bill)
    for section, result in study.results.items():
        write = ANALYSES[section].write
        # Results take the place of what was expected of the requests.
        if write and not (study.bill and ANALYSES[section].access):
            write(manuscript, result, study.plan.analyses.get(section), study.materials(section))
    if about.validation:
        manuscript.heading("Validation")
        manuscript.paragraph(about.validation)
    record.write(manuscript, study, lock, lock_name)
    checklist.write(manuscript, study, lock_name)
    return manuscript
