"""Traces and replays as a person reads them in a terminal."""

import json
from textwrap import indent
from typing import TYPE_CHECKING, Any

from agent.trace import Search, Trace
from bot.cli.terminal import show
from bot.operator_words import clock, count

if TYPE_CHECKING:
    from bot.monitoring.traces import TraceView

SHOWN_CANDIDATES = 10


def show_trace(view: "TraceView") -> None:
    trace = view.trace
    show(
        f"{view.request_id}: {view.outcome} in {view.milliseconds:,.0f} ms ({view.channel}, {clock(view.at)})",
        bold=True,
    )
    _show_fields(
        Asker=view.asker or "no name",
        Question=view.question,
        Intent=trace.intent,
        Reply=view.reply,
        Cited="\n".join(view.cited),
        Confidence=f"{view.confidence:.2f}" if view.cited else "",
        Times=", ".join(f"{stage} {milliseconds:,.0f} ms" for stage, milliseconds in trace.milliseconds.items()),
        Model=f"{count(view.model_calls, 'call')}, {count(view.tokens, 'token')}" if view.model_calls else "",
        Cached=", ".join(trace.cache_hits),
        Without=", ".join(trace.fallbacks),
        Suspicious=", ".join(trace.suspicious),
    )
    for search in trace.searches:
        _show_search(search)
    _show_reasoning(trace, view.revealed)
    if not view.revealed:
        show("\n--reveal shows the asker and the text, and is recorded in the audit log.", dim=True)


def show_replay(replay: dict[str, Any]) -> None:
    _show_fields(Question=replay["then"]["question"])
    for label, view in (("Then", replay["then"]), ("Now", replay["now"])):
        show(f"\n{label} ({clock(view['at'])}): {view['outcome']}", bold=True)
        _show_fields(Reply=view["reply"], Cited="\n".join(view["cited"]))
    show("\nWhat changed:" if replay["changes"] else "\nNothing has changed.", bold=True)
    for change in replay["changes"]:
        show(f"  {change}")


def _show_fields(**fields: str) -> None:
    for name, value in fields.items():
        if value:
            show(f"{name + ':':<12}{indent(value, ' ' * 12).lstrip()}")


def _show_search(search: Search) -> None:
    from bot.monitoring.traces import name_of

    show(f"\nSearch: {search.query}", bold=True)
    show("  keywords  vector  fused  rerank  score" if search.candidates else "  Nothing was found.", dim=True)
    for each in search.candidates[:SHOWN_CANDIDATES]:
        scores = ((each.keywords, 10), (each.closeness, 8), (each.fit, 7), (each.verdict, 8), (each.score, 7))
        cells = "".join(("-" if score is None else f"{score:.2f}").rjust(width) for score, width in scores)
        show(f"{cells}  {name_of(each.path, each.heading)}")
    if (more := len(search.candidates) - SHOWN_CANDIDATES) > 0:
        show(f"  --json has {more} more.", dim=True)


def _show_reasoning(trace: Trace, has_text: bool) -> None:
    for call in trace.calls:
        tokens = f"{call.prompt_tokens:,} tokens in, {call.completion_tokens:,} out"
        show(f"\nModel call ({call.purpose}): {tokens}, {call.milliseconds:,.0f} ms", bold=True)
        if has_text:
            _show_fields(Prompt=call.prompt, Reply=call.reply)
    for use in trace.tools:
        show(f"\nTool {use.name}: {'failed' if use.error else 'done'}", bold=True)
        if has_text:
            _show_fields(Given=json.dumps(use.arguments, ensure_ascii=False), Result=use.error or use.result or "")
    if trace.claims:
        show("\nClaims", bold=True)
    for claim in trace.claims:
        reason = f" ({claim.reason})" if claim.reason and has_text else ""
        show(f"  {claim.verdict}{', dropped' * claim.dropped}: {claim.text}{reason}")
