"""Markdown, read as the page that it renders to."""

import html
import re
from collections.abc import Sequence
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token

from index.reading.content import Block, Content
from index.reading.decoding import decode_text
from index.reading.front_matter import declared_title, split_front_matter
from index.reading.markup import HTML_TAGS, markup_blocks, parse_html
from index.reading.templates import expand_templates

_TAG = re.compile(r"<!--.*?(?:-->|\Z)|<[/!?]?([\w:-]*)", re.S)
# Unclosed, these would swallow the text after them, and in prose they are placeholders: "Dear <title> <name>".
_NEED_CLOSING = {"title", "script", "style", "template", "select", "object", "iframe", "head", "s", "del", "svg"}
_NEED_CLOSING |= {"address", "code", "label", "time", "section", "form", "summary", "link", "source", "table"}
# Pasted text and Chinese keyboards bring other spaces, or none, where Markdown needs a plain one.
_ODD_SPACE = re.compile(r"(?<=\S)[\xa0\u3000]|(?<=\S )\xa0")
# CommonMark leaves the stars in "**注意：**年假", for want of a space.
_CHINESE_BOLD = re.compile(r"\*\*([“（《【][^*]*|[^*]*[：。，！？”）》】])\*\*")
_TIGHT_HEADING = re.compile(r"(^ *```(?s:.*?)(?:^ *```|\Z))|^(#{1,6})(?=[一-鿿《])(?!.*#)", re.M)


def read_markdown(data: bytes) -> Content:
    properties, source = split_front_matter(decode_text(data))
    source = _TIGHT_HEADING.sub(lambda match: match[1] or f"{match[2]} ", _ODD_SPACE.sub(" ", source))
    source = re.sub(r"<mailto:(?=[^\s<>?]+>)", "<", source)
    source, warnings = expand_templates(source, properties)
    return Content(tuple(markdown_blocks(source)), declared_title(properties), properties, tuple(warnings))


def markdown_blocks(source: str) -> list[Block]:
    closed = set(re.findall(r"</([\w:-]+)", source.lower()))
    tags = HTML_TAGS - (_NEED_CLOSING - closed)
    return markup_blocks(parse_html("<body>" + _parser().render(source, {"tags": tags})))


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
    parser.add_render_rule("text", _render_text)
    parser.add_render_rule("html_inline", _render_html)
    parser.add_render_rule("html_block", _render_html)
    return parser


def _render_text(_renderer: object, tokens: Sequence[Token], at: int, _options: object, _env: object) -> str:
    return _CHINESE_BOLD.sub(r"<b>\1</b>", html.escape(tokens[at].content))


def _render_html(
    _renderer: object, tokens: Sequence[Token], at: int, _options: object, env: dict[str, set[str]]
) -> str:
    """Keeps real tags as markup and anything else, such as <name>, as text."""

    def escape(tag: re.Match[str]) -> str:
        if tag[1] is None:
            return ""
        return tag[0] if tag[1].lower() in env["tags"] else html.escape(tag[0])

    return _TAG.sub(escape, tokens[at].content)
