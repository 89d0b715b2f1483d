"""Reads the text of an equation into an `Expression`. Only what is listed here can occur in one."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache

from xl_lsq.core.curves.builder import Builder, Node
from xl_lsq.core.curves.expression import FUNCTIONS, Expression
from xl_lsq.errors import BadArgument, TooLarge
from xl_lsq.limits import MAX_EQUATION_DEPTH, MAX_PARAMETERS

_TOKEN = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[^\W\d]\w*|\*\*|\S")
_OTHER_SPELLINGS = str.maketrans({"×": "*", "·": "*", "−": "-", "–": "-", "÷": "/", "²": "^2", "³": "^3"})
_VARIABLE = re.compile(r"x[0-9]*")


def is_variable(name: str) -> bool:
    return _VARIABLE.fullmatch(name) is not None


def plain_signs(text: str) -> str:
    return text.translate(_OTHER_SPELLINGS)


@lru_cache(maxsize=128)
def parse_equation(text: str, first_parameters: tuple[str, ...] = ()) -> Expression:
    """Every name but x, x1, x2, … is a parameter. They follow `first_parameters` in order of appearance."""
    parser = _Parser(text, has_parameter_e="e" in first_parameters)
    result = parser.sum(depth=0)
    if parser.tokens:
        raise parser.unexpected("an operator such as * is missing before it")
    names = [node.leaf for node in parser.builder.nodes if node.operation == "name"]
    found = [name for name in names if not is_variable(name)]
    for name in first_parameters:
        if name not in found:
            raise BadArgument(f'There is a start value for "{name}", which is no parameter of "{text}".')
    if len(found) > MAX_PARAMETERS:
        raise TooLarge(f"The equation has {len(found)} parameters; the limit is {MAX_PARAMETERS}.")
    parameters = tuple(dict.fromkeys([*first_parameters, *found]))
    slopes = tuple(parser.builder.derivative(result, name) for name in parameters)
    return Expression(tuple(parser.builder.nodes), result, parameters, slopes)


def variables(expression: Expression) -> list[str]:
    return [node.leaf for node in expression.nodes if node.operation == "name" and is_variable(node.leaf)]


class _Parser:
    def __init__(self, text: str, has_parameter_e: bool) -> None:
        self.text, self.has_parameter_e = text, has_parameter_e
        self.tokens = _TOKEN.findall(plain_signs(text).lower())[::-1]
        self.builder = Builder()

    def unexpected(self, hint: str) -> BadArgument:
        found = f'has "{self.tokens[-1]}" out of place' if self.tokens else "ends too soon"
        return BadArgument(f'The equation "{self.text}" {found}: {hint}.')

    def take(self, choices: Sequence[str]) -> str | None:
        return self.tokens.pop() if self.tokens and self.tokens[-1] in choices else None

    def close_bracket(self) -> None:
        if not self.take([")"]):
            raise self.unexpected('a ")" or an operator is missing')

    def sum(self, depth: int) -> int:
        node = self.product(depth)
        while sign := self.take(["+", "-"]):
            node = self.builder.apply(sign, node, self.product(depth))
        return node

    def product(self, depth: int) -> int:
        node = self.power(depth)
        while sign := self.take(["*", "/"]):
            node = self.builder.apply(sign, node, self.power(depth))
        return node

    def power(self, depth: int) -> int:
        if depth > MAX_EQUATION_DEPTH:
            raise TooLarge(f"The equation nests more than {MAX_EQUATION_DEPTH} levels deep. Simplify it.")
        if sign := self.take(["+", "-"]):
            node = self.power(depth + 1)
            return self.builder.apply("negate", node) if sign == "-" else node
        if self.tokens[-2:] in (["^", "e"], ["**", "e"]) and not self.has_parameter_e:
            del self.tokens[-2:]
            return self.builder.apply("exp", self.power(depth + 1))
        node = self.atom(depth)
        return self.builder.apply("^", node, self.power(depth + 1)) if self.take(["^", "**"]) else node

    def atom(self, depth: int) -> int:
        if self.take(["("]):
            node = self.sum(depth + 1)
            self.close_bracket()
            return node
        token = self.tokens[-1] if self.tokens else ""
        if re.match(r"\.?[0-9]", token):
            return self.builder.number(float(self.tokens.pop()))
        if not token[:1].isalpha():
            raise self.unexpected("a number, a name or a bracket belongs there")
        self.tokens.pop()
        is_call = bool(self.tokens) and self.tokens[-1] == "("
        if token == "pi":
            if self.take(["("]):
                self.close_bracket()
            return self.builder.number(math.pi)
        if is_call != (token in FUNCTIONS):
            known = ", ".join(FUNCTIONS)
            raise BadArgument(
                f'The equation "{self.text}" misuses "{token}". The functions are {known} and pi, '
                "each with brackets; multiply with *."
            )
        if is_call:
            return self.builder.apply(token, self.atom(depth))
        return self.builder.add(Node("name", leaf=token))
