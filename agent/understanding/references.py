"""Codes and clause numbers, which are looked up exactly: CT-2210 is no answer to CT-2201."""

import re
from collections.abc import Sequence
from dataclasses import replace

from index.search import terms
from index.search.results import Hit, Results

_AMOUNT = re.compile(r"#(?:usd|cad|eur|gbp|rmb|cny|aud|hkd|sgd|fy|cy)\d")
_ABOUT_THE_CLAUSE = re.compile(
    r"\b(?:says?|states?|means?|show|read|text|quote|contents?|covers?|under|according)\b|规定|内容|具体|原文|意思|[说讲写看查里]",
    re.IGNORECASE,
)


def required_term(question: str) -> str | None:
    """The one code or clause number that the question is about."""
    wanted = [code for code in terms.codes(question) if re.search(r"\d{3}", code) and not _AMOUNT.match(code)]
    wanted = wanted or terms.clause_numbers(question)[-1:]
    return wanted[0] if len(set(wanted)) == 1 else None


def clauses_asked_for(results: Results) -> Results | None:
    """If the question only names a clause: that clause, in the documents whose titles fit best."""
    query = results.query
    numbers = set(terms.clause_numbers(query.text))
    if query.must not in numbers:
        return None
    rest = terms.without_clause_numbers(query.text)
    hits = [hit for hit in results.hits if numbers <= set(terms.clause_numbers("\n".join(hit.passage.headings)))]
    if not hits:
        return None
    naming = rest if terms.subject_words(_ABOUT_THE_CLAUSE.sub(" ", rest)) else query.context
    fit = {hit.stored.id: _title_fit(hit, naming) for hit in hits}
    hits = [hit for hit in hits if fit[hit.stored.id] == max(fit.values())]
    if not names_only_a_clause(query.text, hits[:1]):
        return None
    return replace(results, hits=tuple(sorted(hits, key=lambda hit: hit.passage.position)))


def names_only_a_clause(question: str, hits: Sequence[Hit]) -> bool:
    """Whether the question holds nothing but a clause's number and the title of one of these hits."""
    words = terms.subject_words(_ABOUT_THE_CLAUSE.sub(" ", terms.without_clause_numbers(question)))
    titles = {hit.document.title for hit in hits}
    return not words or any(all(word in title or word in terms.words(title) for word in words) for title in titles)


def _title_fit(hit: Hit, text: str) -> tuple[int, int]:
    """The most shared terms, then the fewest others: 劳动合同法 is not 劳动合同法实施条例."""
    title = {*terms.words(hit.document.title), *terms.characters(hit.document.title)}
    shared = len(title & {*terms.words(text), *terms.characters(text)})
    return shared, -len(title) if shared else 0
