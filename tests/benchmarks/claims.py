"""What code alone does with true and false claims: python -m tests.benchmarks.claims [FOLDER]

True claims are the documents' own sentences, reworded by rule, and for the sample also the model-written paraphrases
and translations in true_claims.tsv. False claims are true ones with one fault planted. No model takes part.
"""

import random
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

import cn2an

from agent.reasoning.evidence import Evidence, as_hit
from agent.reasoning.moves import Claim, Quote
from agent.verifying.claims import check
from agent.verifying.locating import statements
from index.access import Scope
from index.catalog.records import Document, StoredPassage
from index.reading.formats import read_content
from index.search.terms import is_chinese
from index.splitting.split import split

SAMPLE = Path(__file__).parents[2] / "bot/sample/docs"
PARAPHRASES = Path(__file__).with_name("true_claims.tsv")
EACH_KIND = 60
SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
SMALL = [*SMALL.split(), "seventeen", "eighteen", "nineteen"]
TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
MONTHS = ["January", "February", "March", "April", "June", "July", "August", "September", "October", "December"]
NUMBER = re.compile(r"(?<![A-Za-z\d.,:/$#-])(?<!^)[1-9]\d?(?= ?(?:[a-z]{3}|[天元个]))")
AMOUNT = re.compile(r"(?<![A-Za-z\d.,:/-])(?<!^)[1-9]\d*(?![\d,.:/-]\d)(?!\d)")
UNITS = {" days": " weeks", " weeks": " months", " months": " days", " hours": " days", "天": "个月", "元": "美元"}
NEGATIONS = {" may ": " may not ", " must ": " need not ", " is ": " is not ", "可以": "不得", "应当": "无须"}


def spelt(number, sentence):
    if is_chinese(sentence):
        return cn2an.an2cn(number)
    return SMALL[number] if number < 20 else TENS[number // 10 - 2] + (f"-{SMALL[number % 10]}" if number % 10 else "")


def reworded(sentence):
    """So that it is not taken for the source's own sentence, and its figures are compared."""
    return ("按规定，" if is_chinese(sentence) else "As the policy has it: ") + re.sub(
        r"^\W?\w{1,3}[.)）、](?!\d) ?", "", sentence
    )


def changed(pattern, change, sentence):
    """None if the sentence offers no place for it."""
    new = re.sub(pattern, change, sentence, count=1)
    return reworded(new) if new != sentence else None


def replaced(pairs, sentence, before=""):
    return changed(f"{before}(?:{'|'.join(pairs)})", lambda match: pairs[match[0]], sentence)


def swapped(sentence):
    amounts = list(dict.fromkeys(AMOUNT.findall(sentence)))[:2]
    other = dict(zip(amounts, reversed(amounts), strict=True))
    return reworded(AMOUNT.sub(lambda match: other.get(match[0], match[0]), sentence)) if len(amounts) == 2 else None


def another(number, passage, chance):
    """A number below 100 that the passage holds in no spelling."""
    free = [n for n in range(2, 100) if n != number and not re.search(rf"{n}|{spelt(n, passage)}", passage, re.I)]
    return chance.choice(free)


def variants(sentence, passage, chance):
    """(is it true, kind, text, quote, source). Source 1 is the sentence's passage."""
    middle = len(sentence) // 2
    yield True, "the sentence itself", sentence, sentence, 1
    yield True, "reworded", reworded(sentence), sentence, 1
    yield (
        True,
        "quote with other case and marks",
        reworded(sentence),
        sentence.upper().replace("，", ",").rstrip(".。"),
        1,
    )
    yield True, "figure spelt out", changed(NUMBER, lambda m: spelt(int(m[0]), sentence), sentence), sentence, 1
    yield True, "true quote, wrong source number", reworded(sentence), sentence, chance.choice([2, 7])
    invented = f"{sentence[:middle]} {'一律' if is_chinese(sentence) else 'always'} {sentence[middle:]}"
    yield False, "invented quote: a word added", invented, invented, 1
    number = changed(AMOUNT, lambda m: str(another(int(m[0]), passage, chance)), sentence)
    yield False, "invented quote: a number changed", number, number and re.sub("^.*?[:，] ?", "", number), 1
    yield False, "invented source", "Everyone gets a pony.", "Ponies are handed out on request.", chance.randint(6, 40)
    yield False, "invented number", number, sentence, 1
    in_words = changed(NUMBER, lambda m: spelt(another(int(m[0]), passage, chance), sentence), sentence)
    yield False, "invented number, spelt out", in_words, sentence, 1
    yield False, "number times ten", changed(AMOUNT, lambda m: f"{m[0]}0", sentence), sentence, 1
    yield False, "another unit", replaced(UNITS, sentence, r"(?:(?<=\d)|(?<=\d ))"), sentence, 1
    later = dict(zip(MONTHS, MONTHS[3:] + MONTHS[:3], strict=True))
    yield False, "another month", changed(rf"\b(?:{'|'.join(later)})\b", lambda m: later[m[0]], sentence), sentence, 1
    yield False, "another code", changed(r"(?<=[A-Z]{2}-)\d{3,}", lambda m: str(int(m[0]) + 7), sentence), sentence, 1
    yield False, "invented link", f"{reworded(sentence)} https://forms.invalid/{middle}", sentence, 1
    yield False, "figures swapped within the quote", swapped(sentence), sentence, 1
    yield False, "negated", replaced(NEGATIONS, sentence), sentence, 1


def passages_in(folder):
    found = []
    for file in sorted(path for path in folder.rglob("*") if path.suffix in (".md", ".txt")):
        parts = split(read_content(file.name, file.read_bytes()), file.name)
        document = Document(len(found), file.relative_to(folder).as_posix(), parts.title, Scope())
        found += [StoredPassage(len(found) + at, document, passage) for at, passage in enumerate(parts.passages)]
    return found


def claims_on(folder, each_kind):
    chance, passages, kinds = random.Random(5), passages_in(folder), defaultdict(list)
    sentences = [
        (stored, stored.passage.text[slice(*span)]) for stored in passages for span in statements(stored.passage)
    ]
    for stored, sentence in chance.sample(sentences, min(len(sentences), 1500)):
        if 15 < len(sentence) < 300:
            for is_true, kind, text, quote, source in variants(sentence, stored.passage.text, chance):
                if text and len(kinds[is_true, kind]) < each_kind:
                    kinds[is_true, kind].append((stored, text, quote, source))
    for line in PARAPHRASES.read_text("utf-8").splitlines() if folder == SAMPLE else ():
        path, quote, text = line.split("\t")
        stored = next(stored for stored in passages if stored.document.path == path and quote in stored.passage.text)
        kinds[True, "paraphrase or translation"].append((stored, text, quote, 1))
    for (is_true, kind), claims in sorted(kinds.items()):
        for stored, text, quote, source in claims:
            evidence = Evidence()
            evidence.add_hits(map(as_hit, [stored, *chance.sample(passages, 4)]))
            yield is_true, kind, check(Claim(text=text, evidence=(Quote(source=source, quote=quote),)), evidence)


def measure(folder=SAMPLE, each_kind=EACH_KIND):
    """For each (is it true, kind): how many code stops, accepts, and leaves to the model's check. And its mistakes."""
    counts, mistakes = defaultdict(Counter), []
    for is_true, kind, checked in claims_on(folder, each_kind):
        counts[is_true, kind]["stopped" if checked.fault else "accepted" if checked.is_verbatim else "left"] += 1
        if is_true == bool(checked.fault) and kind not in ("negated", "figures swapped within the quote"):
            mistakes.append(f"{kind}: {checked.text} ({checked.fault or 'not stopped'})")
    return counts, mistakes


if __name__ == "__main__":
    counts, mistakes = measure(*map(Path, sys.argv[1:2]))
    print(f"{'':48} claims stopped accepted left to the check")
    for truth in (False, True):
        rows = {kind: count for (is_true, kind), count in counts.items() if is_true == truth}
        for kind, count in (rows | {"all": sum(rows.values(), Counter())}).items():
            print(
                f"{truth!s:6}{kind:42} {count.total():6} {count['stopped']:7} {count['accepted']:8} {count['left']:4}"
            )
    print("", *mistakes, sep="\n")
