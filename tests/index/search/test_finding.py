"""What a real library finds, with the default models and without any."""

from datetime import date, timedelta

from agent.answering.sources import cite
from index.access import Filters
from index.search.results import Query
from tests import sample_files
from tests.index.search.looking import HANDBOOK, paths
from tests.libraries import NO_MODELS, open_library

MANAGER = frozenset({"slack:U1", "slack-group:MANAGERS"})
MANAGERS_ONLY = "---\nreaders: ['slack-group:MANAGERS']\n---\n"


async def citation(library, question):
    hit = (await library.gather(Query(question))).hits[0]
    return cite(hit, [hit.best.span], "en")


async def test_keywords_find_short_forms_and_word_forms(tmp_path):
    files = HANDBOOK | {"休假.md": "员工享有带薪年休假。", "报销.md": "发票每年归档一次。"}
    async with open_library(tmp_path, files, NO_MODELS) as library:
        assert (await paths(library, "年假"))[0] == "休假.md"
        assert await paths(library, "HOTELS") == ["travel.md"]


async def test_no_question_is_query_syntax(tmp_path, models, caplog):
    async with open_library(tmp_path, HANDBOOK, models) as library:
        caplog.clear()
        for text in ('C++ "bonus', "???", "", " ", "a AND (b OR", "words:* -x^2 \\", "\x00", "😀", "x" * 3000):
            results = await library.rerank(await library.gather(Query(text)))
            assert not any(hit.keywords for hit in results.hits)
        assert (await paths(library, "What's the cap (2026): hotel?"))[0] == "travel.md"
        assert not caplog.text


async def test_a_code_finds_its_own_document(tmp_path, models):
    codes = ("CT-2201", "CT-2210", "A-2024-001", "A-2021-003")
    files = {f"{number}.md": f"Contract {code} is renewed each spring." for number, code in enumerate(codes)}
    async with open_library(tmp_path, files, models) as library:
        for number, code in enumerate(codes):
            assert (await paths(library, f"When is {code.lower()} renewed?"))[0] == f"{number}.md"
        assert await paths(library, "CT-2210", must="#ct2210") == ["1.md"]
        assert await paths(library, "CT-2211", must="#ct2211") == []


async def test_five_copies_take_one_place(tmp_path, models):
    rule = "Laptops are replaced every 3 years, and the old laptop goes back to the help desk on the ground floor"
    copies = {f"copy-{n}.md": rule + ending for n, ending in enumerate((".", "!", " too.", ", yes.", ""))}
    others = ("Laptops are encrypted.", "Report a lost laptop.", "Laptop bags are free.", "Interns borrow a laptop.")
    async with open_library(tmp_path, copies | {f"{n}.md": text for n, text in enumerate(others)}, models) as library:
        first, *rest = (await library.gather(Query("When are laptops replaced?"))).hits
        assert first.document.path in copies and len(first.copies) == 4
        assert {hit.passage.text for hit in rest} == set(others)


async def test_a_restricted_word_leaves_no_trace_and_access_ends_at_once(tmp_path, models):
    secret = "# Project Quokka\n\nThe quokka bonus is 9,000."
    async with open_library(tmp_path, HANDBOOK | {"pay.md": MANAGERS_ONLY + secret}, models) as library:
        results = await library.gather(Query("quokka"))
        assert "quokka" not in repr((results.hits, results.upcoming)).lower()
        assert [word.passages for word in results.words] == [0]
        hit = (await library.gather(Query("quokka", MANAGER))).hits[0]
        assert hit.document.path == "pay.md" and await library.may_read([hit.document.id], MANAGER)

        await library.reindex()
        assert "pay.md" not in await paths(library, "quokka")

        (tmp_path / "docs/pay.md").write_text(MANAGERS_ONLY.replace("MANAGERS", "BOARD") + secret)
        await library._keeper.intake.scan()  # both indexes still hold the old readers
        assert "pay.md" not in await paths(library, "quokka", audience=MANAGER)
        assert not await library.may_read([hit.document.id], MANAGER)


async def test_filters_and_readers_apply_inside_both_searches(tmp_path, server):
    """Each decoy has more, and better, matches than either search returns."""
    decoy = "\n\n".join(f"## Hotel cap\n\nHotel cap {number}." for number in range(210))
    wanted = "department: HR\ntype: policy\n"
    properties = {
        "sales.md": "department: Sales\ntype: policy\n",
        "memo.md": "department: HR\ntype: memo\n",
        "expired.md": f"{wanted}expires: 2020-01-01\n",
        "secret.md": f"{wanted}readers: ['slack:U1']\n",
    }
    files = {name: f"---\n{lines}---\n{decoy.replace('.', f' {name}.')}" for name, lines in properties.items()}
    files["wanted.md"] = f"---\n{wanted}---\nSpend little on a hotel, a taxi, a meal, a train or a flight."
    filters = Filters(department="hr", type="Policy")
    async with open_library(tmp_path, files, server.choice()) as library:
        assert "wanted.md" not in await paths(library, "hotel cap")
        assert await paths(library, "hotel cap", filters=filters) == ["wanted.md"]
        server.is_down = True
        assert await paths(library, "hotel cap", filters=filters) == ["wanted.md"]
        server.is_down = False
        library._keywords.search = lambda *_: {}
        assert await paths(library, "hotel cap", filters=filters) == ["wanted.md"]


async def test_only_what_is_in_effect_on_the_day_answers(tmp_path, models):
    today, day = date.today(), timedelta(days=1)
    files = {
        "old.md": f"---\nexpires: {today - 2 * day}\n---\nThe hotel cap is 100.",
        "now.md": f"---\neffective: {today - day}\nexpires: {today + day}\n---\nThe hotel cap is 150.",
        "next.md": f"---\neffective: {today + 2 * day}\n---\nThe hotel cap is 200.",
    }
    async with open_library(tmp_path, files, models) as library:
        results = await library.gather(Query("hotel cap"))
        assert [hit.document.path for hit in results.hits] == ["now.md"]
        assert [hit.document.path for hit in results.upcoming] == ["next.md"]
        for days, expected in ((-2, "old.md"), (-1, "now.md"), (1, "now.md"), (2, "next.md")):
            assert await paths(library, "hotel cap", filters=Filters(on=today + days * day)) == [expected]


async def test_word_clauses_are_found_and_cited_by_the_numbers_shown(tmp_path):
    def numbered(texts, *levels):
        paragraphs = (sample_files.word_paragraph(text, numbered=(1, level)) for text, level in texts)
        return sample_files.docx_file(*paragraphs, numbering=sample_files.word_list(1, *levels))

    chinese = [("本制度适用于全体员工。", 0), ("出差应当事先申请。", 0), ("住宿费每晚不超过五百元。", 0)]
    english = [("Scope", 0), ("Pay", 0), ("Notice", 0), ("Staff give a month.", 1), ("Heads give a quarter.", 1)]
    files = {
        "差旅制度.docx": numbered(chinese, ("chineseCounting", "第%1条")),
        "Terms.docx": numbered(english, ("decimal", "%1."), ("decimal", "%1.%2")),
    }
    async with open_library(tmp_path, files, NO_MODELS) as library:
        for question in ("第3条", "第三条", "住宿费"):
            assert (await citation(library, question)).heading == "《差旅制度》第三条"
        cited = await citation(library, "clause 3.2")
        assert cited.heading.endswith("3.2") and cited.quote == "3.2 Heads give a quarter."


async def test_a_row_on_page_two_keeps_its_columns_and_its_page(tmp_path):
    rows = [["City", "Hotel cap"], *([f"Town {number}", "100"] for number in range(45)), ["Zagreb", "135"]]
    async with open_library(
        tmp_path, {"Caps.pdf": sample_files.pdf_file(sample_files.pdf_table(rows))}, NO_MODELS
    ) as library:
        cited = await citation(library, "hotel cap in Zagreb")
        assert cited.quote == "City: Zagreb; Hotel cap: 135" and cited.heading.endswith("page 2")


async def test_the_default_models_find_other_words_and_the_other_language(tmp_path):
    files = HANDBOOK | {
        "付款.md": "付款审批时限为 5 个工作日。",
        "年会.md": "年会在酒店举行。",
        "门禁.md": "门禁卡不得转借。",
    }
    async with open_library(tmp_path, files) as library:
        for question, expected in (("报销流程多长时间能走完", "付款.md"), ("出差住酒店上限多少？", "travel.md")):
            results = await library.rerank(await library.gather(Query(question)))
            assert results.hits[0].document.path == expected and results.hits[0].best.verdict is not None
