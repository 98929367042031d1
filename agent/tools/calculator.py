"""Arithmetic on numbers and dates. Operands must have a source, or this would turn any invention into evidence."""

import ast
import asyncio
import operator
import re
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal

from simpleeval import InvalidExpression, SimpleEval

from agent.tools.tool import Arguments, Tool, ToolError, Turn, for_anyone
from agent.verifying.figures import Figure, agrees, vouched_for

_DATE = re.compile(r"""['"]?(\d{4}-\d\d-\d\d)['"]?""")
_FACTORS = frozenset({2, 7, 12, 24, 52, 60, 100, 365})  # halves, the calendar's and the per cent's


class _Calculation(Arguments):
    expression: str


def _add(left: float | date, right: float) -> float | date:
    return left + timedelta(days=right) if isinstance(left, date) else left + right


def _subtract(left: float | date, right: float | date) -> float | date:
    if isinstance(left, date) and isinstance(right, date):
        return (left - right).days
    return _add(left, -right)  # type: ignore[operator]


def _add_months(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month + months, 12)
    last = date(year, month + 1, 1) - timedelta(days=1)
    return last.replace(day=min(day.day, last.day))


def _add_workdays(day: date, days: int) -> date:
    import numpy as np

    return date.fromisoformat(str(np.busday_offset(day, days, roll="backward" if days > 0 else "forward")))


_OPERATORS = {
    ast.Add: _add,
    ast.Sub: _subtract,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.USub: operator.neg,
}
_FUNCTIONS = {
    "date": date.fromisoformat,
    "add_months": _add_months,
    "add_workdays": _add_workdays,
    "min": min,
    "max": max,
    "abs": abs,
}


def _calculate(arguments: _Calculation, turn: Turn) -> str:
    today = turn.question.filters.day
    written = _DATE.sub(r"\1", re.sub(r"\btoday\b", str(today), arguments.expression))
    expression = _DATE.sub(r"date('\1')", written)
    texts = (turn.askers_words, str(today), *(source.passage.text for source in turn.evidence))
    known = [figure for text in texts for figure in vouched_for(text)]
    try:
        operands = list(_operands(ast.parse(expression, mode="eval").body))
        if not operands:
            raise ToolError("at least one operand must come from the question or a source")
        for operand in operands:
            if not _has_a_source(operand, known, today):
                raise ToolError(f"{operand.written} stands neither in the question nor in a source")
        value = SimpleEval(_OPERATORS, _FUNCTIONS, {}).eval(expression)
    except (SyntaxError, InvalidExpression, ArithmeticError, TypeError, ValueError) as error:
        raise ToolError(f"it cannot be calculated: {error}") from None
    return f"{written} = {value if isinstance(value, date) else f'{value:.4f}'.rstrip('0').rstrip('.')}"


def _operands(node: ast.expr, may_be: frozenset[int] = frozenset()) -> Iterator[Figure]:
    """Those that need a source. Anything but arithmetic is refused."""
    match node:
        case ast.Constant(int(value) | float(value)):
            if value not in may_be:
                yield Figure(Decimal(str(value)), written=str(value))
        case ast.Call(ast.Name("date"), [ast.Constant(str(day))], []):
            yield Figure(date.fromisoformat(day).timetuple()[:3], "date", day)
        case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS and name != "date":
            for argument in arguments:
                yield from _operands(argument)
        case ast.UnaryOp(ast.USub(), operand):
            yield from _operands(operand)
        case ast.BinOp(left, ast.Mult() | ast.Div() | ast.Add() | ast.Sub() as sign, right):
            free = _FACTORS if isinstance(sign, ast.Mult | ast.Div) else frozenset({1})
            yield from _operands(left, frozenset() if isinstance(right, ast.Constant) and right.value in free else free)
            yield from _operands(right, free)
        case _:
            raise ToolError("only numbers, dates, + - * / and the listed functions are allowed")


def _has_a_source(operand: Figure, known: list[Figure], today: date) -> bool:
    if isinstance(operand.value, tuple):  # "on 3 March" is in this year or a neighbouring one
        year, *rest = operand.value
        return agrees(operand, known) or (abs((year or 0) - today.year) <= 1 and Figure((None, *rest), "date") in known)
    hundredths = (Figure(Decimal(operand.value) * 100, unit) for unit in ("percent", "cent"))
    return agrees(operand, known) or any(figure in known for figure in hundredths)


CALCULATE = Tool(
    name="calculate",
    title="Calculation",
    description="Use for any arithmetic. The expression has + - * /, min, max, abs, dates as 2026-03-31, today, "
    "date + days, date - date, add_months(date, n), add_workdays(date, n). Its numbers must come from the question or "
    'the sources. Returns "expression = result"; cite it together with the sources of its numbers.',
    arguments=_Calculation,
    result=str,
    run=lambda arguments, turn: asyncio.to_thread(_calculate, arguments, turn),
    effect="reads",
    personal=False,
    is_offered=for_anyone,
)
