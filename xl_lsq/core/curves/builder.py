"""Collects an equation's nodes, and adds those of its derivatives."""

import math
from typing import Any, NamedTuple


class Node(NamedTuple):
    """An operation on earlier nodes, or a leaf: a "number" or a "name"."""

    operation: str
    operands: tuple[int, ...] = ()
    leaf: Any = None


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
