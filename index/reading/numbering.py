"""List numbers as they are displayed."""

_ROMAN = tuple(
    zip((1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1), "m cm d cd c xc l xl x ix v iv i".split(), strict=True)
)


def format_number(number: int, style: str) -> str:
    """`style` is one of Word's number formats. An unknown one gives digits."""
    if not 0 < number < 4000:
        return str(number)
    if style in ("lowerLetter", "upperLetter", "lowerRoman", "upperRoman"):
        text = _roman(number) if style.endswith("Roman") else chr(97 + (number - 1) % 26) * ((number + 25) // 26)
        return text.upper() if style.startswith("upper") else text
    if style.startswith(("chinese", "japanese", "taiwanese", "ideographDigital", "ideographLegal")):
        import cn2an

        return str(cn2an.an2cn(number, "up" if "Legal" in style else "direct" if "Digital" in style else "low"))
    if style == "ideographTraditional" and number <= 10:
        return "甲乙丙丁戊己庚辛壬癸"[number - 1]
    if style.startswith("decimalEnclosedCircle") and number <= 20:
        return chr(ord("①") + number - 1)
    return f"{number:02}" if style == "decimalZero" else str(number)


def _roman(number: int) -> str:
    text = ""
    for value, letters in _ROMAN:
        count, number = divmod(number, value)
        text += letters * count
    return text
