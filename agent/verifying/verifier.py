"""Takes a model's claims through the checks, with one chance to repair them."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from agent.reasoning.calls import Calls
from agent.reasoning.model import ModelError
from agent.reasoning.moves import Move
from agent.reply import Citation
from agent.tools.tool import Turn
from agent.trace import ClaimCheck
from agent.verifying.claims import Checked, check
from agent.verifying.judge import judge
from agent.verifying.whole import in_order, quotes_too_much, would_mislead


class Verifier:
    def __init__(self, turn: Turn, calls: Calls, instructions: str, plain: Sequence[Citation]) -> None:
        """`plain` is what search alone would quote, and so is known to be to the point."""
        self._turn = turn
        self._calls = calls
        self._instructions = instructions
        self._plain = {citation.passage_id: citation.spans for citation in plain}
        self._verdicts: dict[tuple[str, ...], str] = {}

    async def verify(self, move: Move, repair: Callable[[str], Awaitable[Move]]) -> list[Checked] | None:
        """The claims to show. None if what is left of them cannot be shown."""
        claims = await self._by_code(move)
        if not any(claim.fault for claim in claims):  # or the repair comes first, and one check does for both
            claims = await self._by_model(claims)
        lost, has_main_point = [], True
        if failed := [claim for claim in claims if claim.fault]:
            faults = "\n".join(f"{claim.text} -> {claim.fault or 'fine'}" for claim in claims)
            try:
                repaired = await self._by_model(await self._by_code(await repair(faults)))
            except ModelError:
                self._record(failed, dropped=True)
                raise
            # The model may have left out what failed. If that was its first claim, the second is now first.
            if len(repaired) < len(claims):
                lost, has_main_point = failed, not claims[0].fault
            self._record(failed, dropped=bool(lost))
            claims = repaired
        self._record(claims, dropped=True)
        kept, dropped = [c for c in claims if not c.fault], [*lost, *(c for c in claims if c.fault)]
        has_main_point = has_main_point and bool(claims) and not claims[0].fault
        if would_mislead(move, kept, dropped, has_main_point) or quotes_too_much(kept):
            return None
        return in_order(kept) if move.intent == "procedure" else kept

    async def _by_code(self, move: Move) -> list[Checked]:
        turn, claims = self._turn, dict.fromkeys(move.claims)
        with turn.recorder.timed("verify"):
            return await asyncio.to_thread(
                lambda: [check(claim, turn.evidence, turn.askers_words, self._instructions) for claim in claims]
            )

    async def _by_model(self, claims: list[Checked]) -> list[Checked]:
        doubtful = {_key(claim): claim for claim in claims if not (claim.fault or self._is_proved(claim))}
        if new := [claim for key, claim in doubtful.items() if key not in self._verdicts]:
            self._verdicts.update(zip(map(_key, new), await judge(new, self._turn.question, self._calls), strict=True))
        verdicts = (self._verdicts.get(_key(claim), "supported") for claim in claims)
        return [
            claim if verdict == "supported" else replace(claim, fault=f"it is {verdict}")
            for claim, verdict in zip(claims, verdicts, strict=True)
        ]

    def _is_proved(self, claim: Checked) -> bool:
        if not (claim.is_verbatim and (hit := claim.supports[0].source.hit)):
            return False
        plain = self._plain.get(hit.stored.id, ())
        return any(start < last and first < end for start, end in claim.supports[0].spans for first, last in plain)

    def _record(self, claims: Sequence[Checked], dropped: bool) -> None:
        for claim in claims:
            verdict = "failed" if claim.fault else "proved" if self._is_proved(claim) else "supported"
            self._turn.recorder.claims.append(
                ClaimCheck(claim.text, verdict, claim.fault, dropped and bool(claim.fault))
            )


def _key(claim: Checked) -> tuple[str, ...]:
    return claim.text, *(f"{support.source.number} {support.spans}" for support in claim.supports)
