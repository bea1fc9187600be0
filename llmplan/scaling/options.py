"""What the scaling commands can be asked: the forms of curve, the losses, and the options."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from llmplan.catalogue.options import CatalogueOptions
from llmplan.corpus.options import Columns, TableOptions
from llmplan.options import (
    Accepts,
    AnyCase,
    Count,
    FilePath,
    Flag,
    Many,
    Options,
    OrPercentage,
    PlotPath,
    PositiveNumber,
)
from llmplan.units import parse_quantity, parse_share
from llmplan.wording import Wording

Form = Literal["power", "floor", "ceiling", "chinchilla", "tied"]
Loss = Literal["log", "raw", "huber"]

# The residual, in ln y, past which the Huber loss grows linearly. Besiroglu et al. 2024 use it too.
HUBER_DELTA = 1e-3
MAX_QUESTIONS = 200  # predictions, or targets, of one fit


class FormDefinition(NamedTuple):
    """A form's formula and parameters, and the loss that suits it."""

    formula: str  # each parameter, and each variable as x or x2, stands in braces
    parameters: tuple[str, ...]
    default_loss: Loss
    variable_count: int = 1


FORMS: Mapping[Form, FormDefinition] = {
    "power": FormDefinition("{a} × {x}^-{alpha}", ("a", "alpha"), "log"),
    "floor": FormDefinition("{floor} + {a} × {x}^-{alpha}", ("floor", "a", "alpha"), "log"),
    "ceiling": FormDefinition("{ceiling} - {a} × {x}^-{alpha}", ("ceiling", "a", "alpha"), "raw"),
    "chinchilla": FormDefinition(
        "{E} + {A} / {x}^{alpha} + {B} / {x2}^{beta}",
        ("E", "A", "B", "alpha", "beta"),
        "huber",
        variable_count=2,
    ),
    # Gadre et al. 2024 (arXiv:2403.08540) fit this to models trained far past the optimum.
    "tied": FormDefinition(
        "{E} + {A} / {x}^{alpha} + {B} / {x2}^{alpha}",
        ("E", "A", "B", "alpha"),
        "huber",
        variable_count=2,
    ),
}


def parse_point(text: str) -> tuple[float, ...]:
    """Return the value of each variable in a point to predict at, written `X` or `N:D`."""
    return tuple(float(parse_quantity(part)) for part in text.split(":"))


def parse_target(text: str) -> float:
    """Return the y of a target, written like 0.8 or 80%."""
    if text.count(",") == 1 and "." not in text:
        raise ValueError(f"{text!r} could be read two ways; write it with a decimal point or none")
    return float(parse_share(text))


def _check_point(text: str) -> str:
    if min(parse_point(text)) <= 0:
        raise ValueError(f"must be above zero, not {text!r}")
    return text


def _check_target(text: str) -> str:
    parse_target(text)
    return text


def _pair_as_text(value: object) -> object:
    return ":".join(map(str, value)) if isinstance(value, list | tuple) else value


def _name_of_mark(value: object) -> object:
    return {".": "point", ",": "comma"}.get(str(value), value)


# Points and targets stay as they were typed, which is how the signature and messages quote them.
_Points = Annotated[
    Sequence[Annotated[str, BeforeValidator(_pair_as_text), AfterValidator(_check_point)]],
    Many,
    Accepts(float | str | Sequence[float | str | Sequence[float | str]]),
]
_Targets = Annotated[
    Sequence[Annotated[str, AfterValidator(_check_target)]],
    Many,
    Accepts(float | str | Sequence[float | str]),
]
_DecimalMark = Annotated[Literal["point", "comma"] | None, AnyCase, BeforeValidator(_name_of_mark)]
# The lower bound keeps products and ratios of these far from the limits of a float.
_Quantities = Annotated[Sequence[Annotated[PositiveNumber, Field(ge=1e-9)]], Many]
_Utilization = Annotated[float, Field(gt=0), OrPercentage, Field(ge=0.001, le=1)]


class FitOptions(TableOptions):
    """The options of `scaling fit`."""

    file: Annotated[FilePath, Flag("FILE")] = Field(
        kw_only=False, description="A table with one row a result, or - for standard input."
    )
    x: Annotated[Columns, Flag("COL")] = Field(
        description="What was varied. Give it twice for parameters, then tokens."
    )
    y: Annotated[str, Flag("COL"), Accepts(str | int)] = Field(
        description="What was measured: a loss or a score."
    )
    form: Annotated[Form | None, AnyCase] = Field(
        default=None,
        description="power, floor or ceiling for one --x; chinchilla or tied for two. Left out: "
        "power or chinchilla.",
    )
    loss: Annotated[Loss | None, AnyCase] = Field(
        default=None,
        description="What the fit minimises. Left out: raw for ceiling, huber for two --x, "
        "else log.",
    )
    by: Annotated[Columns, Flag("COL")] = Field(
        default=(), description="Fit one curve for each value of this column. Repeatable."
    )
    skip_small_groups: bool = Field(
        default=False, description="Carry on past groups with too few points, and list them."
    )
    predict: Annotated[_Points, Flag("X")] = Field(
        default=(),
        max_length=MAX_QUESTIONS,
        description="Give y at this x, or at N:D for two variables. Repeatable.",
    )
    target: Annotated[_Targets, Flag("Y")] = Field(
        default=(),
        max_length=MAX_QUESTIONS,
        description="Give the x that reaches this y; for two variables, the least compute. "
        "Repeatable.",
    )
    decimal: _DecimalMark = Field(
        default=None, description="The table's decimal mark, where 1,500 is ambiguous."
    )
    refits: Annotated[Count, Field(ge=200, le=100_000)] | None = Field(
        default=None,
        description="Bootstrap refits under the Huber loss. Left out: 4,000, or fewer past 500 "
        "points.",
    )
    seed: Count = Field(default=0, description="The seed of the bootstrap.")
    plot: Annotated[PlotPath | None, Flag("FILE")] = Field(
        default=None, description="Draw the fit as .png, .pdf or .svg."
    )

    @property
    def chosen_form(self) -> Form:
        """The form that was asked for, or else the usual one for this many variables."""
        return self.form or ("power" if len(self.x) == 1 else "chinchilla")

    @property
    def chosen_loss(self) -> Loss:
        """The loss that was asked for, or else the usual one for the form."""
        return self.loss or FORMS[self.chosen_form].default_loss

    @model_validator(mode="after")
    def _check_variables(self) -> Self:
        if len(self.x) not in (1, 2):
            raise ValueError(Wording("Give {--x} once, or twice for parameters and tokens"))
        columns = [name.casefold() for name in (*self.x, self.y, *self.by)]
        if len(set(columns)) < len(columns):
            raise ValueError(Wording("{--x}, {--y} and {--by} must each name a different column"))
        variable_count = FORMS[self.chosen_form].variable_count
        if len(self.x) > variable_count:
            raise ValueError(Wording("{--form} {form} takes one {--x}", form=self.form))
        if len(self.x) < variable_count:
            raise ValueError(
                Wording(
                    "{--form} {form} takes {--x} twice: parameters, then tokens", form=self.form
                )
            )
        for text in self.predict:
            if len(parse_point(text)) != variable_count:
                raise ValueError(
                    Wording(
                        "{--predict} takes {needed} for this fit, not {text!r}",
                        needed="one number" if variable_count == 1 else "N:D, such as 70B:1.4T",
                        text=text,
                    )
                )
        return self


class LawOptions(CatalogueOptions):
    """The options that `scaling predict` and `scaling allocate` share."""

    law: Annotated[Sequence[FilePath], Many, Flag("NAME|FILE")] = Field(
        default=("besiroglu",),
        min_length=1,
        description="kaplan, hoffmann, besiroglu, or the JSON of a fit. Repeatable.",
    )
    compute: Annotated[_Quantities, Flag("FLOP")] = Field(
        default=(), description="Training compute in FLOP, such as 5.76e23. Repeatable."
    )


class PredictOptions(LawOptions):
    """The options of `scaling predict`."""

    parameters: _Quantities = Field(default=(), description="Model size, such as 7B. Repeatable.")
    tokens: _Quantities = Field(
        default=(), description="Training tokens, such as 140B. Repeatable."
    )


class GpuBudgetOptions(Options):
    """A training budget in hours on a GPU."""

    gpu: Annotated[str | None, Flag("NAME")] = Field(
        default=None, description="In place of --compute: a GPU that `llmplan gpus` lists."
    )
    gpu_hours: _Quantities = Field(
        default=(), description="Hours on that GPU, summed over all cards. Repeatable."
    )
    utilization: Annotated[_Utilization | None, Flag("R")] = Field(
        default=None,
        description="The share of the GPU's peak that training achieves. Left out: 0.35, "
        "with a range of 0.2 to 0.5.",
    )


class AllocateOptions(LawOptions, GpuBudgetOptions):
    """The options of `scaling allocate`."""
