"""An equation as a flat list of steps, with its derivatives. Nothing here executes a user's text."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "exp": np.exp,
    "ln": np.log,
    "log": np.log10,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "atan": np.arctan,
}
# Every operand is numpy's, so none of these raises.
_OPERATIONS: dict[str, Callable[..., Any]] = FUNCTIONS | {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": np.power,
    "negate": operator.neg,
    "sign": np.sign,
}


class Node(NamedTuple):
    """An operation on earlier nodes, or a leaf: a "number" or a "name"."""

    operation: str
    operands: tuple[int, ...] = ()
    leaf: Any = None


# Where a result goes, the operation, and where its one or two operands are.
Step = tuple[int, Callable[..., Any], int, int | None]


def run(steps: Sequence[Step], values: list[Any]) -> None:
    for at, operation, first, second in steps:
        values[at] = operation(values[first]) if second is None else operation(values[first], values[second])


class Stages(NamedTuple):
    """A search repeats only the steps that its parameters change, and needs slopes less often than values."""

    fixed: list[Step]
    value: list[Step]
    linear_slopes: list[Step]
    other_slopes: list[Step]


class Builder:
    """Collects nodes. Equal nodes are one node, so what the derivatives share is worked out once."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self._positions: dict[Node, int] = {}
        self.one = self.number(1.0)

    def add(self, node: Node) -> int:
        if node not in self._positions:
            self._positions[node] = len(self.nodes)
            self.nodes.append(node)
        return self._positions[node]

    def number(self, value: float) -> int:
        return self.add(Node("number", leaf=value))

    def apply(self, operation: str, *operands: int) -> int:
        return self.add(Node(operation, operands))

    def derivative(self, result: int, name: str) -> int:
        """By the chain rule, from the leaves up. None stands for zero."""
        slopes: list[int | None] = []
        for at, node in enumerate(self.nodes[: result + 1]):
            slope = self.one if node == Node("name", leaf=name) else None
            for side, operand in enumerate(node.operands):
                if (inner := slopes[operand]) is not None:
                    part = self._chain(at, side, inner)
                    slope = part if slope is None else self.apply("+", slope, part)
            slopes.append(slope)
        slope = slopes[result]
        return self.number(0.0) if slope is None else slope

    def _times(self, left: int, right: int) -> int:
        return left if right == self.one else right if left == self.one else self.apply("*", left, right)

    def _chain(self, at: int, side: int, slope: int) -> int:
        """The change in a node when one of its operands changes by `slope`."""
        apply, times = self.apply, self._times
        operation, operands, _ = self.nodes[at]
        first, last = operands[0], operands[-1]
        match operation, side:
            case ("+", _) | ("-", 0):
                return slope
            case ("-", 1) | ("negate", _):
                return apply("negate", slope)
            case "*", _:
                return times(operands[1 - side], slope)
            case "/", 0:
                return apply("/", slope, last)
            case "/", 1:
                return apply("negate", times(at, apply("/", slope, last)))
            case "^", 0:
                return times(times(last, apply("^", first, apply("-", last, self.one))), slope)
            case "^", 1:
                return times(times(at, apply("ln", first)), slope)
            case "exp", _:
                return times(at, slope)
            case "ln", _:
                return apply("/", slope, first)
            case "log", _:
                return apply("/", slope, times(first, self.number(math.log(10))))
            case "sqrt", _:
                return apply("/", slope, apply("+", at, at))
            case "abs", _:
                return times(apply("sign", first), slope)
            case "sin", _:
                return times(apply("cos", first), slope)
            case "cos", _:
                return apply("negate", times(apply("sin", first), slope))
            case "tan", _:
                return times(apply("+", self.one, times(at, at)), slope)
            case "atan", _:
                return apply("/", slope, apply("+", self.one, times(first, first)))
        raise AssertionError(operation)


@dataclass(frozen=True, eq=False)
class Expression:
    nodes: tuple[Node, ...]
    result: int
    parameters: tuple[str, ...]
    # The node of the derivative by each parameter.
    slopes: tuple[int, ...]

    def value(self, names: Mapping[str, Any]) -> Any:
        values = self.leaves(names)
        run(self.stages.fixed + self.stages.value, values)
        return values[self.result]

    def value_and_slopes(self, names: Mapping[str, Any]) -> tuple[Any, list[Any]]:
        values = self.leaves(names)
        for steps in self.stages:
            run(steps, values)
        return values[self.result], [values[at] for at in self.slopes]

    def leaves(self, names: Mapping[str, Any]) -> list[Any]:
        """A place for each node's value, with the numbers and these names filled in."""
        values = self._numbers.copy()
        for name, at in self.places.items():
            if name in names:
                values[at] = np.float64(names[name])
        return values

    @cached_property
    def _numbers(self) -> list[Any]:
        return [np.float64(node.leaf) if node.operation == "number" else None for node in self.nodes]

    @cached_property
    def places(self) -> dict[str, int]:
        """Each name's node."""
        return {node.leaf: at for at, node in enumerate(self.nodes) if node.operation == "name"}

    @cached_property
    def _uses(self) -> list[set[str]]:
        uses: list[set[str]] = []
        for operation, operands, leaf in self.nodes:
            uses.append({leaf} if operation == "name" else set().union(*(uses[at] for at in operands)))
        return uses

    @cached_property
    def linear_parameters(self) -> list[str]:
        """Parameters that, with the others fixed, one linear solve finds together."""
        linear: list[str] = []
        for name, slope in zip(self.parameters, self.slopes):
            if self._uses[slope].isdisjoint([name, *linear]):
                linear.append(name)
        return linear

    @cached_property
    def stages(self) -> Stages:
        needed = {
            slope for name, slope in zip(self.parameters, self.slopes) if name in self.linear_parameters
        }
        for at in reversed(range(len(self.nodes))):
            needed.update(self.nodes[at].operands if at in needed else ())
        stages = Stages([], [], [], [])
        for at, (operation, operands, _) in enumerate(self.nodes):
            if self._uses[at].isdisjoint(self.parameters):
                stage = stages.fixed
            elif at <= self.result:
                stage = stages.value
            else:
                stage = stages.linear_slopes if at in needed else stages.other_slopes
            if operands:
                stage.append((at, _OPERATIONS[operation], operands[0], operands[1] if operands[1:] else None))
        return stages

    def write(self, names: Mapping[str, str], for_excel: bool = False, node: int | None = None) -> str:
        """The text, bracketed so that Excel and mathematics read it alike (they differ on -x^2)."""
        signs = {"+": "+", "-": "-", "*": "*", "/": "/", "^": "^"} if for_excel else _SPACED_SIGNS
        minus = signs["-"].strip()
        texts: list[tuple[str, int]] = []

        def operand(at: int, least_rank: int) -> str:
            text, rank = texts[at]
            return text if rank >= least_rank else f"({text})"

        def is_negative_number(at: int) -> bool:
            return texts[at][1] == _NEGATIVE and not self.nodes[at].operands

        for operation, operands, leaf in self.nodes[: (self.result if node is None else node) + 1]:
            if not operands:
                text = names[leaf] if operation == "name" else repr(leaf).removesuffix(".0")
                text = "PI()" if leaf == math.pi else text
                texts.append((text, _NEGATIVE if text.startswith(("-", "−")) else _ATOM))
            elif operation == "negate" and is_negative_number(operands[0]):
                texts.append((texts[operands[0]][0][1:], _ATOM))
            elif operation in ("+", "-") and is_negative_number(operands[1]):
                sign = signs["-" if operation == "+" else "+"]
                texts.append((texts[operands[0]][0] + sign + texts[operands[1]][0][1:], _SUM))
            elif operation == "negate":
                texts.append((minus + operand(operands[0], _ATOM), _NEGATIVE))
            elif len(operands) == 1:
                texts.append(
                    (f"{operation.upper() if for_excel else operation}({texts[operands[0]][0]})", _ATOM)
                )
            else:
                rank, left_rank, right_rank = _RANKS[operation]
                # A minus that opens a sum or a product needs no brackets of its own.
                opens_negative = texts[operands[0]][1] == _NEGATIVE and rank != _POWER
                left = operand(operands[0], _NEGATIVE if opens_negative else left_rank)
                text = left + signs[operation] + operand(operands[1], right_rank)
                texts.append((text, _NEGATIVE if opens_negative and rank == _PRODUCT else rank))
        return texts[-1][0]


_SPACED_SIGNS = {"+": " + ", "-": " − ", "*": " × ", "/": " / ", "^": "^"}
_NEGATIVE, _SUM, _PRODUCT, _POWER, _ATOM = range(5)
# An operator's own rank, then the least that its left and right operands need to go without brackets.
_RANKS = {
    "+": (_SUM, _SUM, _PRODUCT),
    "-": (_SUM, _SUM, _PRODUCT),
    "*": (_PRODUCT, _PRODUCT, _POWER),
    "/": (_PRODUCT, _PRODUCT, _POWER),
    "^": (_POWER, _ATOM, _ATOM),
}
