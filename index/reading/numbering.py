"""List numbers as they are displayed."""

_ROMAN = {1000: "m", 900: "cm", 500: "d", 400: "cd", 100: "c", 90: "xc", 50: "l", 40: "xl"}
_ROMAN |= {10: "x", 9: "ix", 5: "v", 4: "iv", 1: "i"}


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
    for value, letters in _ROMAN.items():
        count, number = divmod(number, value)
        text += letters * count
    return text
