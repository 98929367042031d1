"""Prints docs/settings.md: python -m bot.settings.manual"""

from pydantic.fields import FieldInfo

from bot.settings.fields import GROUPS, variable

_OPENING = """# Settings

<!-- Made by `make docs` from bot/settings/fields.py. -->

Settings come from the environment, or else from `.env` in the current folder (see [`.env.example`](../.env.example)).
An empty value counts as unset, and spaces and quotes around a value are dropped.
A wrong value or an unknown `FOOTNOTE_` name stops the start, with the remedy.
"""
_NETWORK = """## Network

| Setting | Value |
|---|---|
| `HTTPS_PROXY`, `NO_PROXY` | The proxy for outbound connections, sockets included, and the hosts that bypass it |
| `SSL_CERT_FILE` | A PEM bundle of certificate authorities. It replaces the system's bundle, so include that |
| `HF_ENDPOINT` | A mirror of Hugging Face |
"""


def page() -> str:
    tables = (
        f"## {group.__doc__}\n\n| Setting | Default | Value |\n|---|---|---|\n"
        + "".join(_row(name, field) for name, field in group.model_fields.items())
        for group in GROUPS
    )
    return "\n".join((_OPENING, *tables, _NETWORK))


def _row(name: str, field: FieldInfo) -> str:
    wanted = field.description or ""
    wanted = wanted if name == "language" else wanted[:1].upper() + wanted[1:]
    meaning = ". ".join(filter(None, (wanted, field.title)))
    return f"| `{variable(name)}` | {f'`{field.default}`' if field.default else ''} | {meaning} |\n"


if __name__ == "__main__":
    print(page(), end="")
