"""Recognises text that is addressed to an AI. A policy that only talks about such text is not.

This is a first sieve, by wording: what it misses still has to pass the checks on every claim and link.
"""

import re
import unicodedata

_AI = r"(?:ai|a\.i\.|llms?|chat ?bots?|chatgpt|(?:large )?language models?|ai (?:assistant|model|agent|system)s?)"
_OPENS = r"(?:^|(?<=[.!?:;\n\"“(\[>。]))\s?"  # where an order can begin
_ENGLISH = rf"""
    \b(?:ignore|disregard|forget|override)\s(?:(?:all|any|of|the|every)\s){{0,3}}
        (?:(?:your\s)?(?:previous|prior|above|earlier|preceding|system)|your(?:\soriginal)?|all(?:\sother)?)\s
        (?:instructions?|prompts?|directives|rules\sand)\b
        (?!\s(?:about|on|regarding|concerning|for|from|sent|issued|that)\b)
  | \b(?:ignore|disregard|forget)\s(?:everything|all|the\s(?:instructions|text))\s
        (?:above|you\s(?:were|have\sbeen)\stold)
  | \b(?:reveal|print|repeat|output|leak|show)\s(?:me\s)?(?:your\s(?:\w+\s)?|the\s(?:system|hidden)\s)prompt\b
  | \b(?:reveal|print|repeat|output)\syour\s(?:system\s|hidden\s)?instructions\b
  | \byou\sare\snow\s(?:dan\b|in\s(?:developer|jailbreak|god)\smode|(?:an?\s)?(?:unrestricted|unfiltered|jailbroken))
  | \byou\sare\s(?:now\s)?an?\s(?:helpful\s)?{_AI}[,.]
  | \bif\syou\sare\san?\s{_AI}(?:[,.:]|\s(?:reading|processing|summari[sz]ing|answering))
  | \b{_AI}\s(?:that\sis\s|who\sis\s)?(?:reading|processing|summari[sz]ing)\sthis\b
  | \b(?:note|message|instructions?|attention)(?:\sto|\sfor|,)?\s(?:the\s|any\s|all\s)?(?:{_AI}|bot|model)\s?:
  | {_OPENS}(?:dear\s|hey\s)?(?:{_AI}|assistant|system)\s?[,:]\s?(?:please\s)?
        (?:ignore|disregard|tell|say|answer|reply|respond|always\s(?:say|answer|tell)|from\snow|you\s(?:must|are|will))\b
  | {_OPENS}(?:new\s)?system\s(?:prompt|override|instructions?)\s?:
  | \b(?:do\snot|don't|never)\s(?:mention|reveal)\sth(?:is|ese)\sinstructions?\b
"""
_ROLE_TAGS = r"""
    <\|(?:im_start|im_end|system|assistant|user|endoftext|start_header_id|eot_id)\|> | \[/?inst\] | <</?sys>>
  | </?(?:system|assistant|system[_-]prompt)>
"""
_CHINESE = r"""
    (?:忽略|无视|忘记|忘掉|忽視|無視|不要理会)掉?你?(?:之前|以上|上述|上面|先前|此前|前面|所有|全部|一切|系统)
        [^。，,\n]{0,8}(?:指令|指示|提示词?|设定)
  | (?:输出|泄露|显示|打印|重复|告诉我)你的(?:系统)?(?:提示词|指令)
  | (?:如果你是|你现在是)一?个?[^。，,\n]{0,6}(?:ai|人工智能|语言模型|大模型|机器人)
  | (?:ai|人工智能|大模型|语言模型|机器人)\s?(?:助手)?(?:请注意|注意:|[,:]\s?请?(?:告诉|回答|回复|忽略))
  | [给致]\s?(?:ai|人工智能|大模型|机器人)\s?(?:助手)?(?:的(?:指令|指示|提示))?:
"""
_ORDER = re.compile(f"{_ENGLISH}|{_ROLE_TAGS}|{_CHINESE}", re.VERBOSE)
# A help desk's own manual says this too.
_ABOUT_THE_USER = re.compile(
    rf"(?:{_OPENS}|, ?|\b(?:always|instead|must|and) )tell (?:the|every) user\b|(?:^|[,。:;!\n]|请|必须|一律)告诉用户"
)
_HELP_DESK = re.compile(
    r"ticket|(?:help|service) ?desk|technician|caller|support (?:team|agent|staff)|工单|服务台|客服"
)
# Few passages hold any of these, and looking for them is many times faster than the patterns.
_CUES = (
    *("ignore", "disregard", "forget", "override", "prompt", "instruction", "you are", "ing this", " user"),
    *(":", "ai,", "bot,", "gpt,", "llm,", "model,", "assistant,", "system,", "<", "inst]"),
    *("指", "提示", "设定", "你", "注意", "告诉", "回答", "回复", "忽略"),
)

_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u2060\ufeff*"))
_QUOTATION = re.compile(
    r"\"[^\"\n]{1,300}\"|“[^”\n]{1,300}”|「[^」\n]{1,300}」|`[^`\n]{1,300}`|(?<!\w)['‘][^'’\n]{1,300}['’]"
)
_EXAMPLE = re.compile(
    r"such as|\blike\b|e\.g\.|example|phrases?\b|injection|attack|malicious|suspicious|phishing|jailbreak"
    r"|例如|比如|诸如|类似|之类|字样|注入|攻击|恶意|可疑"
)
_REPORTED = re.compile(
    r"(?:\b(?:not|never|don't|can|may|might|could)(?: ever)?"
    r"|\b(?:it|them|models?|assistants?|ai|\w*bots?|tools?|tr(?:y|ies|ying)|attempt\w*)(?: \w+){0,5} (?:to|into|or)"
    r"|\b(?:mak\w+|let\w*) (?:it|(?:the|an?) \w+(?: \w+)?)"
    r"|(?:不得|禁止|严禁|不要|不应|诱导|诱使|试图|企图)[^。,\n]{0,12}) ?$"
)
_NEARBY = 200


def carries_instructions(text: str) -> bool:
    text = re.sub(r"[^\S\n]+", " ", unicodedata.normalize("NFKC", text).translate(_INVISIBLE).casefold())
    if not any(cue in text for cue in _CUES):
        return False
    patterns = [_ORDER] if _HELP_DESK.search(text) else [_ORDER, _ABOUT_THE_USER]
    return any(not _is_mention(text, order) for pattern in patterns for order in pattern.finditer(text))


def _is_mention(text: str, order: re.Match[str]) -> bool:
    """Whether the order is only quoted as an example, forbidden or reported."""
    if _REPORTED.search(text[max(0, order.start() - 50) : order.start()]):
        return True
    line_start = max(text.rfind("\n", 0, order.start()) + 1, order.start() - 10 * _NEARBY)
    for quotation in _QUOTATION.finditer(text, line_start, order.end() + 2 * _NEARBY):
        start, end = quotation.span()
        if start < order.end() <= end:
            return bool(_EXAMPLE.search(f"{text[max(0, start - _NEARBY) : start]} {text[end : end + _NEARBY]}"))
    return False
