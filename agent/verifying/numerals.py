"""Writes numbers in digits, so that 15, fifteen and 十五 can be compared."""

import re
from decimal import Decimal

from text_to_num import alpha2digit

_MULTIPLES = {"hundred": 100, "thousand": 1000, "k": 1000, "million": 10**6, "m": 10**6, "billion": 10**9}
_MULTIPLE = re.compile(r"(\d+(?:\.\d+)?)(?: ?(hundred|thousand|million|billion)|([kK]|M))(?![A-Za-z])")
_THOUSANDS_MARK = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_PERIOD = r"(?:\w+\ )?(?:minute|hour|day|night|week|month|year)s?\b"
# "One of them" and "first, ask" state no figure. "One day", "twenty one" and "the first of May" do.
_NO_FIGURE = re.compile(
    rf"""(?<!ty\ )(?<!dred\ )(?<!dred\ and\ )(?<!point\ )\b(?:
        one\b(?!\ (?:{_PERIOD}|hundred|thousand|million|billion|point\ |and\ a\ half|percent|dollar))
      | first\b(?!\ of\ (?-i:[A-Z])) | (?:second|third)\b(?!\ (?:of\ (?-i:[A-Z])|day|week|month|year)) )""",
    re.IGNORECASE | re.VERBOSE,
)
_IN_ENGLISH = (
    (r"\btwice\b", "2"),
    (r"\b(?:a )?dozen\b", "12"),
    (r"\ba fortnight\b", "2 weeks"),
    (r"(\d+) and a half\b", r"\1.5"),
    (rf"\bhalf (?:an? )?(?={_PERIOD})", "0.5 "),
)

_FORMAL = str.maketrans("壹贰叁肆伍陆柒捌玖拾佰仟〇", "一二三四五六七八九十百千零")
_DIGIT = "零一二两三四五六七八九"
_CHINESE = re.compile(
    rf"""百分之(?P<percent>[{_DIGIT}十百点\d.]+)
       | (?:\d+(?:\.\d+)?\ ?[百千万亿]+)+(?:\d(?!\d))?
       | [{_DIGIT}十百千][{_DIGIT}十百千万亿]*(?:点[{_DIGIT}]+(?![{_DIGIT}十分刻])[万亿]?)?""",
    re.VERBOSE,
)
_MEASURED = re.compile(r"个?(?:工作日|自然日|小时|分钟|星期|公里|[美欧]?元|[半天日周月年晚倍块])")
_COUNTED = re.compile(r"[个名位人份次张件条章节款项级档类种轮台间家本页岁成折号点封套门场餐至到]|\W|$")
_NOT_ONE = tuple("第每同上下这那前后统唯之任")  # 每一天, 上一年
_IDIOMS = ("千万", "一一", "三三两两")


def in_digits(text: str) -> str:
    text = _THOUSANDS_MARK.sub("", text)
    text = _MULTIPLE.sub(lambda m: _plain(Decimal(m[1]) * _MULTIPLES[(m[2] or m[3]).lower()]), text)
    text = _NO_FIGURE.sub("_", re.sub(r"(?<=[A-Za-z])-(?=[A-Za-z])", " ", text))
    text = alpha2digit(re.sub(r"(?<=[一-鿿])(?=[A-Za-z])|(?<=[A-Za-z])(?=[一-鿿])", " ", text), "en", 0)
    for pattern, digits in _IN_ENGLISH:
        text = re.sub(pattern, digits, text, flags=re.IGNORECASE)
    text = _CHINESE.sub(_from_chinese, text.translate(_FORMAL))
    text = re.sub(r"(\d+)(?:个半|([天年])半)", r"\1.5\2个", text)
    return re.sub(r"(?<![上下点])半(?=个?(?:小时|[天日月年]))个?", "0.5个", text)


def _from_chinese(match: re.Match[str]) -> str:
    import cn2an  # slow to import

    numeral, before, text = match["percent"] or match[0], match.string[: match.start()], match.string
    if not match["percent"]:
        is_measured = _MEASURED.match(text, match.end())
        if numeral == "一":
            is_figure = bool(is_measured) and not before.endswith(_NOT_ONE)
        else:
            is_figure = bool(is_measured or _COUNTED.match(text, match.end()) or len(numeral) > 1)
        if not is_figure or (numeral in _IDIOMS and not is_measured):
            return match[0]
    numeral = ("一" if numeral[0] in "百千" else "") + numeral.replace(" ", "")
    if len(numeral) == 2 and all(character in _DIGIT for character in numeral):  # 两三天 is two or three
        return "-".join(str(cn2an.cn2an(character, "smart")) for character in numeral)
    try:
        digits = _plain(Decimal(str(cn2an.cn2an(numeral, "smart"))))
    except (ValueError, KeyError, IndexError):
        return match[0]
    return f" {digits}" + "%" * bool(match["percent"])


def _plain(number: Decimal) -> str:
    return f"{number.normalize():f}"
