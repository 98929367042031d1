"""The agent on a real library, with the real models."""

import pytest

from agent.agent import Agent
from agent.answering import composing
from agent.answering.quoting import text_of
from agent.question import Question
from index.reading.content import Block, Kind
from index.splitting.passage import Passage
from tests.libraries import NO_MODELS, open_library

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_the_answer_comes_first_with_its_exception_and_its_source(chat):
    reply = await chat.ask("How much can a hotel cost per night?")
    assert (
        reply.text
        == "The hotel cap is $180 per night. However, in Zurich the cap is $260. [1]\n\n[1] Travel policy > Hotels"
    )
    assert reply.citations[0].doc == "travel.md"
    assert reply.llm_calls == 0


async def test_a_doubtful_answer_says_so_before_the_quote(chat, monkeypatch):
    question = "How much can a hotel cost per night?"
    sure = await chat.ask(question)
    monkeypatch.setattr(composing, "BEYOND_DOUBT", sure.confidence + 0.001)
    doubt, rest = (await chat.ask(question)).body.split("\n\n", 1)
    assert doubt.startswith("I'm not sure") and "[1]" in doubt and rest == sure.body


async def test_a_quote_that_begins_or_ends_inside_a_sentence_shows_it():
    text = "Fares are paid. Taxis are paid after ten; buses always; trains never."
    passage = Passage(0, (), (Block(Kind.PARAGRAPH, text),), ((0, len(text)),))
    assert text_of(passage, [(0, 15)]) == "Fares are paid."
    assert text_of(passage, [(16, 41)]) == "Taxis are paid after ten;\n…"
    assert text_of(passage, [(42, len(text))]) == "…\nbuses always; trains never."


async def test_a_follow_up_to_a_refusal_is_not_answered_about_an_earlier_subject(chat):
    assert (await chat.ask("How much can a hotel cost per night?")).action == "answer"
    assert (await chat.ask("Is there a scuba diving subsidy?")).action == "refuse"
    assert (await chat.ask("How much is it per night?")).action == "refuse"


async def test_a_table_answers_with_the_row_and_its_column_names(chat):
    reply = await chat.ask("What is the dinner allowance in small towns?")
    assert reply.citations[0].quote == "City tier: Small towns; Breakfast: $9; Dinner: $31"


async def test_a_how_to_question_gets_every_step_in_order(chat):
    reply = await chat.ask("How do I book a flight?")
    assert [line[:2] for line in reply.citations[0].quote.splitlines()] == ["1.", "2.", "3.", "4."]


async def test_a_yes_from_an_faq_comes_with_the_question_it_answers(chat):
    reply = await chat.ask("Are guests allowed in the canteen?")
    assert reply.citations[0].quote == "Can I bring a guest to the canteen?\nA: Yes, on Fridays."


async def test_a_clause_is_cited_by_chapter_and_number(chat):
    reply = await chat.ask("产假多少天？")
    assert reply.citations[0].heading == "《休假制度》第二章第二条"
    assert "158" in reply.body


@pytest.mark.parametrize("question", ["休假制度第3条", "《休假制度》第三条说的是什么？", "第3条的内容"])
async def test_a_clause_is_looked_up_by_its_number_and_quoted_whole(chat, question):
    reply = await chat.ask(question)
    assert [citation.heading for citation in reply.citations] == ["《休假制度》第二章第三条"]
    assert "身份证复印件" in reply.body


async def test_a_clause_number_in_several_documents_is_asked_about(chat):
    assert set((await chat.ask("第一条是什么？")).options) == {"休假制度", "财务制度"}
    assert [citation.heading for citation in (await chat.ask("财务制度")).citations] == ["《财务制度》第一条"]


async def test_a_clause_that_does_not_exist_is_not_replaced_by_another(chat):
    assert (await chat.ask("休假制度第38条")).action == "refuse"


@pytest.mark.parametrize(
    ("question", "document"),
    [("When does CT-2201 end?", "contracts/a.md"), ("ct2210?", "contracts/b.md"), ("When does CT-2299 end?", None)],
)
async def test_a_code_means_exactly_that_code(chat, question, document):
    reply = await chat.ask(question)
    assert [citation.doc for citation in reply.citations] == ([document] if document else [])


@pytest.mark.parametrize(
    ("question", "evidence"),
    [
        ("出差住酒店上限多少？", "$180"),
        ("报销流程多长时间能走完", "5 个工作日"),
        ("wher do i colect my parcells", "mail room"),
    ],
)
async def test_other_words_other_languages_and_typos_are_found(chat, question, evidence):
    reply = await chat.ask(question)
    assert any(evidence in passage.text for passage in reply.passages[:3])


@pytest.mark.parametrize(
    "question", ["Is my dog insured?", "What is the capital of Peru?", "婚假有几天？", 'C++ "bonus']
)
async def test_what_the_documents_do_not_say_is_refused_without_sources(chat, question):
    reply = await chat.ask(question)
    assert (reply.action, reply.citations) == ("refuse", ())
    assert "HR" in reply.text


async def test_small_talk_follows_the_askers_language_and_searches_nothing(chat):
    reply = await chat.ask("你好呀")
    assert (reply.action, reply.language, reply.passages) == ("chat", "zh", ())


async def test_a_follow_up_is_understood_and_a_new_topic_is_not_taken_for_one(chat):
    await chat.ask("产假多少天？")
    assert "预产期证明" in (await chat.ask("需要什么材料？")).body
    assert [citation.doc for citation in (await chat.ask("VPN怎么连？")).citations] == ["网络.md"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("产假多少天？", "那婚假呢"),
        ("What is the phone stipend in the US?", "and in Germany?"),
        ("What is the hotel cap?", "pet grooming?"),
    ],
)
async def test_a_follow_up_without_an_answer_does_not_get_the_earlier_answer_again(chat, first, second):
    assert (await chat.ask(first)).action == "answer"
    assert (await chat.ask(second)).action == "refuse"


async def test_a_follow_up_may_only_change_the_country(chat):
    assert "$40" in (await chat.ask("How much is the phone stipend in the US?")).body
    reply = await chat.ask("and in Canada?")
    assert "$55" in reply.body
    assert "$40" not in reply.body
    assert "[1] applies to: Canada." in reply.body


@pytest.mark.parametrize("typed", ["Canada", "I'm Canadian", "加拿大", "{number}", "option {number}"])
async def test_a_choice_clicked_or_typed_continues_the_question(chat, typed):
    asked = await chat.ask("How much is the phone stipend?")
    assert (asked.action, set(asked.options)) == ("clarify", {"United States", "Canada"})
    reply = await chat.ask(typed.format(number=asked.options.index("Canada") + 1))
    assert (reply.language, reply.choice) == ("en", "Canada")
    assert "$55" in reply.body
    assert "$40" not in reply.body


async def test_a_choice_holds_for_the_rest_of_the_conversation(chat):
    asked = await chat.ask("How much is the phone stipend?")
    await chat.ask(str(asked.options.index("Canada") + 1))
    await chat.ask("Where do I collect parcels?")
    reply = await chat.ask("What is the amount of the phone stipend again?")
    assert [citation.doc for citation in reply.citations] == ["stipend-canada.md"]


@pytest.mark.parametrize("unhelpful", ["no idea", "I'm in Springfield"])
async def test_it_never_asks_twice_in_a_row(chat, unhelpful):
    await chat.ask("How much is the phone stipend?")
    reply = await chat.ask(unhelpful)
    assert reply.action == "answer"
    assert "$40" in reply.body
    assert "$55" in reply.body


async def test_a_question_back_may_be_ignored(chat):
    await chat.ask("How much is the phone stipend?")
    assert [citation.doc for citation in (await chat.ask("hotel cap")).citations] == ["travel.md"]


async def test_a_remembered_choice_is_used_and_named_but_the_question_outranks_it(agent):
    reply = await agent.answer(Question("How much is the phone stipend?", choices=("Canada",)))
    assert "$55" in reply.body
    assert "what you told me earlier: Canada" in reply.body
    reply = await agent.answer(Question("How much is the phone stipend in the US?", choices=("Canada",)))
    assert "$40" in reply.body
    assert "Canada" not in reply.text


async def test_it_does_not_ask_when_the_answer_is_the_same_either_way(chat):
    reply = await chat.ask("Which paycheck is the phone stipend paid with?")
    assert reply.action == "answer"
    assert "last paycheck" in reply.citations[0].quote


async def test_a_question_without_a_subject_is_asked_about(chat):
    assert (await chat.ask("what's the deadline?")).action == "clarify"


async def test_a_comparison_quotes_both_sides(chat):
    reply = await chat.ask("How much is the phone stipend in the US compared to Canada?")
    assert {citation.doc for citation in reply.citations} == {"stipend-us.md", "stipend-canada.md"}


async def test_two_questions_get_two_answers_and_a_missing_one_is_named(chat):
    reply = await chat.ask("What is the hotel cap? Where do I collect parcels? Does the office have a swimming pool?")
    assert [citation.doc for citation in reply.citations] == ["travel.md", "faq.txt"]
    assert reply.body.endswith("I couldn't find this part in the documents: Does the office have a swimming pool?")


async def test_a_long_story_with_a_question_at_its_end_is_answered(chat):
    story = "Last month was busy, and my team worked through a long list of tasks for the launch. " * 40
    assert "$180" in (await chat.ask(story + "\nWhat is the hotel cap per night?")).body


async def test_a_restricted_document_answers_only_its_readers(agent):
    question = "What is the salary band for zookeepers?"
    allowed = await agent.answer(Question(question, audience=frozenset({"slack:UBOSS"})))
    denied = await agent.answer(Question(question, audience=frozenset({"slack:USTAFF"})))
    assert "$61,000" in allowed.body
    assert denied.text == (await agent.answer(Question("What is the capital of Peru?"))).text
    assert "61,000" not in repr(denied)


async def test_only_what_is_in_effect_answers_and_a_replacement_is_announced(chat, agent):
    reply = await chat.ask("How much is a parking permit?")
    assert "$20" in reply.body
    assert "$35" not in repr(reply)
    assert "takes effect on 2999-01-01" in reply.body
    assert (await agent.answer(Question("What is the bicycle repair allowance?"))).action == "refuse"


async def test_keywords_alone_still_answer_and_refuse(tmp_path):
    files = {"leave.md": "员工享有带薪年休假10天。", "hotels.md": "The hotel cap is $180 per night."}
    async with open_library(tmp_path, files, NO_MODELS) as library:
        agent = Agent(library)
        assert "10天" in (await agent.answer(Question("年假"))).body
        assert "$180" in (await agent.answer(Question("What's the cap: hotel?"))).body
        assert (await agent.answer(Question("Is there a cap on dental implants?"))).action == "refuse"
