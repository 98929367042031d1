"""One call that checks what code cannot: paraphrases, translations, a yes or a no, and whether it is to the point."""

import zlib
from collections.abc import Sequence

from agent.question import Question
from agent.reasoning.calls import Calls, Nonsense
from agent.reasoning.model import Prompt
from agent.reasoning.moves import Verdicts
from agent.reasoning.prompting import clipped, label, render, transcript, with_conversation
from agent.verifying.claims import Checked, Support
from agent.verifying.locating import statements
from index.splitting.sentences import size

_CONVERSATION = 300


async def judge(claims: Sequence[Checked], question: Question, calls: Calls) -> list[str]:
    """A verdict for each. A false statement is mixed in, and a judge that does not catch it is not believed."""
    listed = [(claim.text, [_shown(support) for support in claim.supports]) for claim in claims]
    place = zlib.crc32(claims[0].text.encode()) % (len(listed) + 1)
    listed.insert(place, _control(claims[0].supports[0]))

    def write(room: float) -> Prompt:
        said = "\n".join(transcript(question.history[-2:], min(room / 8, _CONVERSATION)))
        prompt = with_conversation(
            render("check"), "statements", said, question=clipped(question.text, room / 5), statements=listed
        )
        if size(prompt.system + prompt.user) > room:
            raise Nonsense("its claims are too many to check")
        return prompt

    given = (await calls.ask("check", write, Verdicts)).verdicts
    if sorted(verdict.id for verdict in given) != list(range(1, len(listed) + 1)):
        raise Nonsense("its check does not give one verdict for each claim")
    verdicts: list[str] = [verdict.verdict for verdict in sorted(given, key=lambda verdict: verdict.id)]
    if verdicts.pop(place) != "contradicted":
        raise Nonsense("its check missed a statement that is known to be false")
    return verdicts


def _shown(support: Support) -> str:
    return f"{label(support.source)}:\n{support.source.result or support.text}"


def _control(support: Support) -> tuple[str, list[str]]:
    passage = support.source.passage
    quoted = (span for span in statements(passage) if any(start <= span[0] < end for start, end in support.spans))
    sentence = max((passage.text[slice(*span)] for span in quoted), key=len, default=support.text)
    return f"This is not true: {sentence}", [f"{label(support.source)}:\n{sentence}"]
