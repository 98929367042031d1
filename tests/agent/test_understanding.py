import pytest

from agent.answering.near_miss import is_another_kind, lacks_a_name
from agent.clarifying.countries import countries
from agent.understanding.follow_up import leans_on_context
from agent.understanding.parts import parts
from agent.understanding.references import required_term
from agent.understanding.small_talk import small_talk, without_greeting
from agent.wording import LANGUAGES, _catalogue, language_of


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Hello!", "greeting"),
        ("hey, how's it going?", "greeting"),
        ("早上好～", "greeting"),
        ("Thank you so much :pray:", "thanks"),
        ("👍", "thanks"),
        ("明白了，多谢", "thanks"),
        ("thanks, see you", "farewell"),
        ("what can you do?", "about"),
        ("???", "about"),
        ("hi, what is the hotel cap?", None),
        ("is it ok to fly business?", None),
        ("morning shift allowance", None),
        ("你好，年假有几天", None),
        ("yes", None),
    ],
)
def test_small_talk_is_only_a_message_with_nothing_else_in_it(text, kind):
    assert small_talk(text) == kind


def test_a_greeting_is_left_out_of_the_search():
    assert without_greeting("Hi there! Thanks. When is payday?") == "When is payday?"
    assert without_greeting("Morning shifts start when?") == "Morning shifts start when?"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I am in sales. When is payday?", ["I am in sales. When is payday?"]),
        ("Are tips and taxis covered?", ["Are tips and taxis covered?"]),
        ("When is payday and who runs payroll?", ["When is payday", "who runs payroll?"]),
        ("When is payday? Also, can I park here?", ["When is payday?", "can I park here?"]),
        ("年假有几天，加班怎么算", ["年假有几天", "加班怎么算"]),
        ("年假和病假分别有几天", ["年假有几天", "病假有几天"]),
        ("sick days in Canada vs the US", ["sick days in Canada", "sick days in US"]),
    ],
)
def test_a_message_is_taken_apart_into_its_questions(text, expected):
    assert parts(text) == expected


@pytest.mark.parametrize("text", ["and for interns?", "Is it paid?", "who approves?", "那实习生呢", "需要什么材料？"])
def test_wording_shows_a_follow_up(text):
    assert leans_on_context(text)


@pytest.mark.parametrize("text", ["How do I reach the IT desk?", "VPN怎么连？", "What are the holidays this year?"])
def test_a_whole_question_stands_alone(text):
    assert not leans_on_context(text)


def test_codes_and_clause_numbers_are_the_same_however_they_are_typed():
    assert required_term("CT-2201") == required_term("ct2201") == required_term("合同ＣＴ－２２０１何时到期")
    assert required_term("第38条") == required_term("第三十八条") == required_term("article 38")
    assert required_term("A-2024-001") != required_term("A-2021-003")
    assert required_term("Can I spend USD500 in Q3?") is None


def test_countries_are_told_from_other_words():
    assert countries("Canadians, 美国, the UK and an Australian") == ["CA", "US", "GB", "AU"]
    assert countries("Tell us what Jordan owes us") == []


def test_near_misses():
    def misses(question, excerpt, heading="Rules", rest=""):
        return is_another_kind(question, f"{heading}\n{excerpt}{rest}", [heading], excerpt)

    assert misses("What is the signing bonus?", "The referral bonus is $900.")
    assert not misses("What is the referral bonus?", "The referral bonus is $900.")
    assert misses("How long is parental leave?", "Five days when a parent dies.", "Bereavement leave")
    assert not misses("How long is parental leave?", "Parental leave is ten weeks.", "Family leave")
    assert misses("婚假几天", "产假为158天")
    assert not misses("年假几天", "带薪年休假为10天")
    assert not misses("婚假几天", "结婚可休10天。", rest="产假另计。")
    assert lacks_a_name("Is Diwali a holiday?", "Easter is a holiday.")
    assert not lacks_a_name("Is Easter Monday a holiday?", "Easter is a holiday.")
    assert lacks_a_name("育儿假有几天", "产假为158天")
    assert not lacks_a_name("育儿假有几天", "每年可休育儿假10天")
    assert not any(lacks_a_name(question, "产假158天，年休假10天") for question in ("想去休年假", "生孩子能请三天假吗"))


def test_the_bot_has_each_of_its_words_in_both_languages():
    assert [key for key, message in _catalogue().items() if set(message) != set(LANGUAGES)] == []
    assert (language_of("VPN怎么连"), language_of("What does 年假 mean?")) == ("zh", "en")
