"""Takes the syntax of site generators (Liquid, Jinja, Hugo, MkDocs, Docusaurus) out of Markdown."""

import re
from collections.abc import Mapping

GAP = "[…]"

_SYNTAX = re.compile(
    r"""(?P<code>^[ \t]*(?P<fence>```+|~~~+)[^`\n]*\n(?s:.*?)(?:^[ \t]*(?P=fence)|\Z) | ``[^\n]+?`` | `[^`\n]+`)
    | \{%-?\s*raw\s*-?%\}(?P<raw>(?s:.*?))(?:\{%-?\s*endraw\s*-?%\}|\Z)
    | (?P<comment>\{%-?\s*comment\s*-?%\}(?s:.*?)(?:\{%-?\s*endcomment\s*-?%\}|\Z) | \{\#\s(?s:.{0,2000}?)\#\})
    | (?P<address>\]\([^()\n{]{0,300}\{[{%][^\n]{0,300}?[%}]\}[^()\n]{0,300}\)
        | (?:href|src)="[^"\n{]*\{[^\n]{0,300}?\}[^"\n]*")
    | \{\{[<%]\s*(?P<shortcode>[^{}]{0,500}?)\s*[>%]\}\}
    | \{\{-?\s*(?P<value>[^{}]{1,300}?)\s*-?\}\}
    | \{%-?\s*(?P<statement>[^{}]{1,500}?)\s*-?%\}
    | (?P<footnote>\[\^[\w-]+\]:?)
    | \{:[^{}\n]*\} | [ ]\{[ ]?[\#.][a-zA-Z][^{}\n]*\}$ | \[!(?:NOTE|TIP|IMPORTANT|WARNING|CAUTION)\] | ^\[TOC\]$""",
    re.M | re.X,
)
_INDENTED_BOX = re.compile(
    r"""^(?P<indent>[ ]*)(?:(?:!!!|\?\?\?\+?)[ ]+[a-zA-Z][\w -]*|===[ ]+(?="))(?:"(?P<title>.*)")?[ ]*\n
    (?P<body>(?:(?:(?P=indent)(?:[ ]{4}|\t).*|[ \t]*)(?:\n|\Z))*)""",
    re.M | re.X,
)
_FENCED_BOX = re.compile(r"^ *:{3,} *(?:\{[^}\n]*\}|\w+)?\[?(.*?)\]? *$", re.M)
_BRINGS_TEXT = re.compile(r"include|render|partial|snippet|readfile|excerpt|for\b")


def expand_templates(source: str, properties: Mapping[str, object]) -> tuple[str, list[str]]:
    """Plain Markdown, and a warning for each tag whose text only the site generator knows."""
    warnings: list[str] = []

    def replace(match: re.Match[str]) -> str:
        if match["code"] or match["raw"]:
            return match["code"] or match["raw"]
        if match["address"]:
            return "]()" if match[0].startswith("]") else ""
        if match["footnote"]:
            return ("\n" if match[0].endswith(":") else "") + rf"\[{match[0].rstrip(':')[2:-1]}\]"
        tag = match["value"] or match["shortcode"] or match["statement"]
        if not tag:
            return ""
        if match["statement"] and tag.split()[0] in ("if", "unless", "case"):
            warnings.append(f"The condition {match[0]} was not evaluated: the text of every branch was read.")
        if match["value"] or tag.startswith("param "):
            if (value := _look_up(tag.removeprefix("param "), properties)) is not None:
                return value
        elif not _BRINGS_TEXT.match(tag) and not (match["shortcode"] and _is_lone_shortcode(tag, match)):
            return " " if tag.startswith(("else", "elif", "elsif", "when")) else ""
        warnings.append(f"The template tag {' '.join(match[0].split())} has no value here, so its text is missing.")
        return "" if _fills_line(match) else GAP

    source = _INDENTED_BOX.sub(_unbox, _SYNTAX.sub(replace, source))
    return _FENCED_BOX.sub(r"\n\1\n", source), list(dict.fromkeys(warnings))


def _look_up(expression: str, properties: Mapping[str, object]) -> str | None:
    path = re.sub(r"^(?:page\.meta|page|\.params|\$frontmatter)?\.", "", expression.strip("\"' ").lower())
    value: object = properties
    for name in path.split("."):
        if not isinstance(value, Mapping):
            return None
        value = next((inner for key, inner in value.items() if str(key).lower() == name), None)
    return None if value is None or isinstance(value, Mapping | list) else str(value)


def _is_lone_shortcode(tag: str, match: re.Match[str]) -> bool:
    """One of a pair only wraps text; a lone one stands for text."""
    return not tag.startswith("/") and "/" + tag.split()[0] not in match.string[match.end() : match.end() + 20_000]


def _fills_line(match: re.Match[str]) -> bool:
    before, after = match.string[max(0, match.start() - 2) : match.start()], match.string[match.end() : match.end() + 2]
    return not before.strip("\n") and not after.strip("\n")


def _unbox(match: re.Match[str]) -> str:
    body = re.sub(rf"(?m)^({match['indent']})(?: {{4}}|\t)", r"\1", match["body"])
    title = f"{match['indent']}{match['title']}\n\n" if match["title"] else ""
    return f"\n{title}{_INDENTED_BOX.sub(_unbox, body)}\n"
