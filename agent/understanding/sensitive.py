"""Questions that are nobody else's business, so that the answer goes to the asker alone."""

import re

_FLAGS = re.IGNORECASE | re.VERBOSE
# To ask about these at all gives something away.
_ALWAYS = re.compile(
    r"""harass | \bbull(?:y|ied|ies) | discriminat | retaliat | whistle.?blow | \b(?:racis[tm]|sexis[tm]|homophobi)
      | \bassault | \bgrop(?:ed|ing) | \bstalk(?:s|ed|ing) | hostile\ work | domestic\ (?:violence|abuse) | suicid
      | self.harm | (?:inappropriate|unwanted|sexual)\ (?:comment|remark|touch|advance|message|joke|behavio)
      | \b(?:touch|threaten|humiliat|intimidat)\w*\ me\b | \b(?:yell|scream|shout)\w*\ at\ me\b
      | 骚扰 | 歧视 | 霸凌 | 欺凌 | 报复 | 穿小鞋 | 猥亵 | 性侵 | 家暴 | 自杀 | 轻生 | 动手动脚
      | (?:辱骂|威胁|排挤|欺负)我 | 被.{0,6}(?:辱骂|威胁|排挤|欺负)""",
    _FLAGS,
)
_ONESELF = re.compile(r"\b(?:i|i'?m|i'?ve|me|my|myself)\b|我(?![们司])|本人|自己", re.IGNORECASE)
_IF_ONES_OWN = re.compile(
    r"""pregnan | miscarr | abortion | \bivf\b | fertility | \bexpecting\ a\ (?:baby|child) | diagnos | cancer | chemo
      | surgery | \bhiv\b | diabet | chronic | hospitali[sz]ed | \bdisab(?:led|ility) | \bmy\ (?:illness|medication)
      | medical\ condition | depress | anxiety | panic\ attack | burn(?:ed|t)?.?out | mental(?:ly)?\ (?:health|ill)
      | therap(?:y|ist) | psychiatr | bipolar | \badhd\b | \bptsd\b | addict | \brehab
      | (?:\bi'?m|\bi\ am|\bi'?ve\ been|\bi\ have\ been)\ (?:\w+\ )?(?:ill|sick|unwell)\b
      | underpa(?:id|y) | paid\ less | (?:n'?t|not|never)\ (?:been\ |get\ |got\ )?paid | \bowes?\ me | pay\ dispute
      | \bmy\ (?:\w+\ )?(?:pay|paycheck|payslip|salary|wages?|bonus|commission)\ (?:is|was|were|are|has\ been)
          \ (?:wrong|short|missing|late|cut|docked|withheld|incorrect)
      | (?:dispute|docked|withheld|cut)\ my\ (?:pay|salary|wages?|bonus)
      | \b(?:fired|sacked|dismissed|terminated|laid\ off|let\ go|made\ redundant)\b | \b(?:fire|firing|sack)\ me\b
      | \bmy\ (?:dismissal|termination|layoff|severance) | \bon\ a\ (?:pip|performance\ improvement\ plan)\b
      | 怀孕 | 流产 | 试管 | 抑郁 | 焦虑 | 心理(?:问题|疾病|咨询|健康) | 癌 | 肿瘤 | 手术 | 化疗 | 住院
      | 乙肝 | 艾滋 | 残疾 | 拖欠 | 克扣 | 少发 | 欠薪 | 降薪 | 仲裁 | (?:工资|奖金|加班费).{0,4}(?:不对|算错|没发|少了)
      | 生病 | 患[有了上] | 辞退 | 开除 | 裁员 | 解雇 | 劝退""",
    _FLAGS,
)
# Chinese leaves "I" out; that it has happened shows whom it is about.
_HAS_HAPPENED = re.compile(
    r"(?:怀孕|流产|抑郁|住院)了|确诊|查出|被.{0,4}(?:辞退|开除|裁|解雇|劝退|降薪|拖欠|克扣)"
    r"|(?:工资|奖金|加班费).{0,4}(?:少发|算错)了|^\W*(?:just )?(?:got|been|was) (?:fired|laid off|diagnosed)",
    re.IGNORECASE,
)


def is_sensitive(text: str) -> bool:
    text = text.replace("’", "'")
    return bool(
        _ALWAYS.search(text) or _HAS_HAPPENED.search(text) or (_ONESELF.search(text) and _IF_ONES_OWN.search(text))
    )
