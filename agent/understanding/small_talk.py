"""Greetings, thanks and questions about the bot itself."""

import re

from index.search import terms

# In order of precedence: "thanks, bye" is a farewell.
_PHRASES = {
    "about": r"""who\ are\ you | what\ are\ you | what\ (?:can|do)\ you\ (?:do|know|help(?:\ me)?\ with)
        | how\ can\ you\ help | are\ you\ an?\ (?:bot|robot|human|ai|real\ person|person) | what(?:'s|\ is)\ your\ name
        | what\ can\ i\ ask | ^help$ | 你是谁 | 你叫什么(?:名字)? | 你是(?:机器人|真人|人|ai|做什么的|干什么的|干嘛的)
        | 介绍(?:一?下)?你?自己 | (?:能|会|可以)(?:帮我|帮忙)?(?:做|干|回答)(?:些|点)?(?:什么|啥|嘛) | ^帮助$""",
    "farewell": r"""(?:good\ ?)?bye | see\ (?:you|ya)(?:\ tomorrow)? | good\ ?night | take\ care
        | talk\ (?:to\ you\ )?(?:soon|later)
        | have\ a\ (?:good|nice|great|lovely)\ \w+ | no\ (?:more|other|further)\ questions
        | nothing\ else | never\ ?mind
        | 再见 | 拜拜 | 晚安 | 回头见 | 明天见
        | 下次再?[聊说问] | 先这样 | 没有?(?:别的|其他|其它|什么)?(?:问题|事)了""",
    "thanks": r"""thanks? | thx | ty | cheers | appreciated? | got\ it | makes\ sense | understood | sounds\ good
        | ok(?:ay)? | cool | great | perfect | awesome | nice | helpful | helps | helped | lol | haha
        | 谢谢|多谢|感谢|谢啦|谢了|辛苦|好的|好嘞|收到|明白
        | 知道了|了解了|懂了|清楚了|太好了|太棒了|不错|有帮助|帮大忙|哈哈+|嗯+""",
    "greeting": r"""hi+ | hello+ | hey+a? | hiya | howdy | yo | greetings | (?:good\ )?(?:morning|afternoon|evening)
        | how(?:\ are|'re|\ r)?\ (?:you|u|things)(?:\ doing)? | how(?:'s|s|\ is)\ (?:it\ going|your\ day) | what'?s\ up
        | nice\ to\ meet\ you | 你好|您好|大家好|嗨|哈[喽啰罗]|早上好
        | 上午好|中午好|下午好|晚上好|早安|^早|在吗|在不在|在么""",
}
_KINDS = {kind: re.compile(rf"(?<![a-z])(?:{phrases})(?![a-z])", re.VERBOSE) for kind, phrases in _PHRASES.items()}
_PADDING = re.compile(
    r"""\b(?:a\ lot|so\ much|very|really|super|all|everyone|team|folks|bot|footnote|today|now|again|later|that'?s
    |good|help|needed|well|hope|you'?re|lifesaver|answer|info|clears?|up|exactly|oh|ah|alright)\b
    |非常|十分|太|很|真|啦|哦|哈|哇|喽|咯|帮助|帮忙|解答|回答|机器人|今天|好""",
    re.VERBOSE,
)
_OPENING = re.compile(rf"(?:(?:{_PHRASES['greeting']}|{_PHRASES['thanks']})(?:\ there)?[,，.。!！]+\s*)+", re.X | re.I)


def small_talk(text: str) -> str | None:
    """The kind of small talk, if the message is nothing else."""
    rest = re.sub(r":[a-z_+\d-]+:", " ", terms.normalise(text)).strip(" ?!.")
    if not re.search(r"\w", rest):
        return "about" if "?" in text or not text.strip() else "thanks"  # only marks, or only emoji
    kinds = []
    for kind, phrases in _KINDS.items():
        rest, count = phrases.subn(" ", rest)
        kinds += [kind] * count
    return kinds[0] if kinds and not terms.words(_PADDING.sub(" ", rest)) else None


def without_greeting(text: str) -> str:
    opening = _OPENING.match(text)
    return (text[opening.end() :] if opening else text) or text
