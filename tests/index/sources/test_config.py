import pytest

from index.sources.config import load_sources

WIKI = '[[source]]\nid = "wiki"\nurl = "https://wiki.example/hr/"\n'


def load(tmp_path, text):
    (tmp_path / "sources.toml").write_text(text, encoding="utf-8-sig")
    return load_sources(tmp_path / "sources.toml")


def test_sources_of_each_kind(tmp_path, monkeypatch):
    monkeypatch.setenv("WIKI_TOKEN", "s3cret")
    folder = '[[source]]\nid = "drive"\nurl = "docs"\nexclude = "drafts/"\nreaders = []\n'
    bucket = '[[source]]\nid = "s3"\nurl = "s3://company"\noptions = {secret = "s3cret"}\n'
    sources = drive, _, wiki = load(tmp_path, f'{folder}{bucket}{WIKI}token_env = "WIKI_TOKEN"')
    assert [source.kind for source in sources] == ["folder", "fsspec", "web"]
    assert (drive.url, drive.exclude, drive.readers) == (str(tmp_path / "docs"), ("drafts/",), ())
    assert (wiki.secret, wiki.readers) == ("s3cret", None)
    assert "s3cret" not in repr(sources)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[source]\n", "line 1"),
        ('[source]\nid = "a"', r"\[\[source\]\] tables"),
        ('[[source]]\nid = "a"', "source 1: url"),
        (WIKI + "reader = []", "reader: unknown key"),
        (WIKI + 'token_env = "NO_SUCH_VARIABLE"', "NO_SUCH_VARIABLE"),
        (WIKI + 'allow = ["wiki.example"]', "must start with http"),
        (WIKI.replace("//", "//me:s3cret@"), "password"),
        (WIKI.replace("example", "example:port"), "port"),
        (WIKI.replace('"wiki"', '"console"'), "taken by Footnote"),
        (WIKI * 2, "two sources"),
    ],
)
def test_a_fault_is_named(tmp_path, text, message):
    with pytest.raises(ValueError, match=message) as raised:
        load(tmp_path, text)
    assert "s3cret" not in str(raised.value)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [('id\xa0= "a"', "line 2, column 3 holds a no-break space"), ("id = “a”", "left double quotation mark")],
)
def test_a_sign_that_only_looks_like_toml_is_named(tmp_path, typed, cause):
    with pytest.raises(ValueError, match=cause):
        load(tmp_path, f"[[source]]\n{typed}\n")
