"""Exact arithmetic on decimals and days, which a model gets wrong by itself."""

import ast
import operator
import re
from collections.abc import Callable
from datetime import date, timedelta
from decimal import Context, Decimal, Inexact, localcontext
from typing import Any

from lifeloom.core.errors import InvalidError

DIGITS = 50
PLACES = 10  # of a result that is not exact

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_SIGNS = str.maketrans({"×": "*", "÷": "/", "−": "-", "^": "**", "（": "(", "）": ")", "\n": " "})
# Only as a factor: "100 + 15%" has two readings.
_PERCENTAGE = re.compile(r"(?<=\*) ?(\d+(?:\.\d+)?)%")
_VALUE = re.compile(r"\d{4}-\d\d-\d\d(?![\d.])|(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+")


def calculate(expression: str) -> str:
    # As strings, values reach `_value` with every digit.
    plain = _PERCENTAGE.sub(r"(\1 / 100)", expression.translate(_SIGNS).strip())
    source = _VALUE.sub(lambda found: repr(found[0]), plain)
    with localcontext(Context(prec=DIGITS, Emax=DIGITS, Emin=-DIGITS)) as context:
        try:
            result = _value(ast.parse(source, mode="eval").body)
        except (SyntaxError, ArithmeticError, ValueError, TypeError, KeyError, RecursionError):
            raise InvalidError(
                "That cannot be worked out. Use numbers, + - * / ^ and brackets, with no division "
                "by zero; or subtract one date from another, or add days to one."
            ) from None
        if isinstance(result, date):
            return f"{result:%F (%A)}"
        return f"about {result:.{PLACES}f}" if context.flags[Inexact] else f"{result:f}"


def _value(node: ast.expr) -> date | Decimal:
    match node:
        case ast.Constant(str(text)) if _VALUE.fullmatch(text):
            return date.fromisoformat(text) if "-" in text else Decimal(text.replace(",", ""))
        case ast.UnaryOp(sign, operand):
            return _apply(sign, _value(operand))
        case ast.BinOp(left, sign, right):
            return _apply(sign, _value(left), _value(right))
    raise ValueError("not arithmetic")


def _apply(sign: ast.AST, *values: date | Decimal) -> date | Decimal:
    """Beside a date, a number counts days."""
    is_dated = any(isinstance(each, date) for each in values)
    operands = (timedelta(float(v)) if is_dated and isinstance(v, Decimal) else v for v in values)
    result: date | Decimal | timedelta = _OPERATORS[type(sign)](*operands)
    return Decimal(result.days) if isinstance(result, timedelta) else result
