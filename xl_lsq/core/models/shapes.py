"""Every named shape. Adding one touches this file alone."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from xl_lsq.core.arrays import Floats

# What stands in for the b of a·bˣ where no double can hold it.
RATE = "ln b"


@dataclass(frozen=True)
class Form:
    """A way to write a curve for users, with each parameter in terms of the ones that are solved for."""

    equation: str
    parameters: Mapping[str, str]


@dataclass(frozen=True)
class Curve:
    """`equation` is what is solved. It may use x0, a typical x, so that dates and large x do no harm."""

    equation: str
    # Trial values of the parameters that are not linear, from the lowest x, the highest and x0.
    trials: Callable[[float, float, float], Mapping[str, Floats]] | None = None
    # In order of preference. The first whose parameters doubles can hold is reported.
    forms: tuple[Form, ...] = ()
    starts: Mapping[str, float] = field(default_factory=dict)
    # How the user wrote each parameter's name, which is read in lower case.
    spellings: Mapping[str, str] = field(default_factory=dict)
    # Growth often scatters in proportion to its size, and intervals should then follow.
    is_growth: bool = False
    # Whether the first parameter is the level at which y ends up.
    has_ceiling: bool = False
    # Whether the solved parameters still give the shape that the name promises.
    is_true_to_name: Callable[[Floats], bool] | None = None


@dataclass(frozen=True)
class Shape:
    """With a `curve` it is solved by iteration. Otherwise, or on a log scale, it is linear in its terms."""

    name: str
    degree: int = 1
    takes_log_of_x: bool = False
    curve: Curve | None = None
    has_log_scale: bool = False
    # Whether LSQ_COMPARE tries it.
    is_compared: bool = True


def _both_signs(rates: Floats) -> Floats:
    return np.concatenate((rates, -rates))


# From a bend too slight to see to one that is over within the first rows.
_BENDS = _both_signs(np.geomspace(0.01, 3000, 40))
_STEEPNESS, _MIDPOINT = (
    axis.ravel() for axis in np.meshgrid(_both_signs(np.geomspace(1, 300, 9)), np.linspace(-0.5, 1.5, 21))
)


def _exponential_trials(low: float, high: float, x0: float) -> dict[str, Floats]:
    return {"k": _BENDS / (high - low)}


def _power_trials(low: float, high: float, x0: float) -> dict[str, Floats]:
    return {"b": _BENDS / np.log(high / low)}


def _logistic_trials(low: float, high: float, x0: float) -> dict[str, Floats]:
    rates = _STEEPNESS / (high - low)
    return {"b": rates * (low + _MIDPOINT * (high - low) - x0), "c": rates}


def _saturation_trials(low: float, high: float, x0: float) -> dict[str, Floats]:
    return {"b": _BENDS / max(abs(low), abs(high))}


def _levels_off(parameters: Floats) -> bool:
    return bool(parameters[1] > 0)


_EXPONENTIAL = Curve(
    "a*exp(k*(x-x0))",
    _exponential_trials,
    (Form("a*b^x", {"a": "a*exp(-k*x0)", "b": "exp(k)"}), Form("a*b^(x-x0)", {"a": "a", "b": "exp(k)"})),
    spellings={"k": RATE},
    is_growth=True,
)
_POWER = Curve("a*(x/x0)^b", _power_trials, (Form("a*x^b", {"a": "a*x0^-b", "b": "b"}),), is_growth=True)
_LOGISTIC = Curve(
    "a/(1+exp(b-c*(x-x0)))",
    _logistic_trials,
    (Form("a/(1+exp(b-c*x))", {"a": "a", "b": "b+c*x0", "c": "c"}),),
    has_ceiling=True,
)
_SATURATION = Curve("a*(1-exp(-b*x))", _saturation_trials, has_ceiling=True, is_true_to_name=_levels_off)

SHAPES = {
    shape.name: shape
    for shape in (
        Shape("linear"),
        Shape("logarithmic", takes_log_of_x=True),
        Shape("exponential", curve=_EXPONENTIAL, has_log_scale=True),
        Shape("power", takes_log_of_x=True, curve=_POWER, has_log_scale=True),
        Shape("saturation", curve=_SATURATION),
        Shape("quadratic", degree=2),
        Shape("logistic", curve=_LOGISTIC),
        Shape("cubic", degree=3),
        *(Shape(f"poly{degree}", degree=degree, is_compared=False) for degree in range(2, 11)),
    )
}
