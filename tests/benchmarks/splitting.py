"""Times splitting of extreme documents, and of a tenth of each: python -m tests.benchmarks.splitting"""

import time

from index.reading.content import Block, Content, Kind
from index.splitting.split import split


def paragraph(unit, megabytes):
    return [Block(Kind.PARAGRAPH, unit * int(megabytes * 1e6 / len(unit.encode())))]


def repeated(kind, pattern, count):
    return [Block(kind, pattern.format(number), int(kind is Kind.ITEM)) for number in range(int(count))]


DOCUMENTS = {
    "5 MB of sentences": lambda share: paragraph("Leave is ten days. ", 5 * share),
    "5 MB of words": lambda share: paragraph("leave days ", 5 * share),
    "5 MB of one word": lambda share: paragraph("a", 5 * share),
    "5 MB of full stops": lambda share: paragraph(".", 5 * share),
    "5 MB of unpunctuated Chinese": lambda share: paragraph("员工年假", 5 * share),
    "50,000 rows": lambda share: repeated(Kind.ROW, "City: Rome {}; Cap: 150", 50_000 * share),
    "10,000 items": lambda share: repeated(Kind.ITEM, "• Bring form {}", 10_000 * share),
    "10,000 clauses": lambda share: repeated(Kind.PARAGRAPH, "第{}条 员工应当提交申请。", 10_000 * share),
}


def seconds_for(blocks):
    started = time.perf_counter()
    split(Content(tuple(blocks)), "a.md")
    return time.perf_counter() - started


if __name__ == "__main__":
    for label, build in DOCUMENTS.items():
        print(f"{label}: {seconds_for(build(1)):.2f} s; a tenth of it: {seconds_for(build(0.1)):.2f} s")
