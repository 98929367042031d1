"""One month, with the real models and a restart. Each step checks all that was posted, to anybody."""

from tests.bot.hr.company import CONFIDANT, HR, field, labels, only, text_of

TRAVEL = """---
owner: slack:UOLA
---
# Travel policy

## Hotels

Hotels are reimbursed up to $200 per night.

Laundry is reimbursed on trips longer than five days.

## Flights

Book economy class for flights shorter than six hours.
"""
SECURITY = """---
owner: slack:UOLA
review_every: 2 weeks
---
# Security policy

## Passwords

Passwords must be at least 14 characters long.
"""
BICYCLES = """# Commuting

## Bicycle parking

You can park your bicycle in the locked cage in the basement.
"""


async def test_a_month_in_which_each_message_arrives_once_and_to_the_right_people(company):
    async with company.running({"travel.md": TRAVEL, "security.md": SECURITY}, models={}):
        # Tuesday 4 March: questions, and an edit.
        assert "$200" in text_of(await company.ask("UANN", "How much can I spend on a hotel per night?"))
        assert "economy" in text_of(await company.ask("UBEN", "Which class can I book for flights?"))
        await company.follow("UCAT", "What is the hotel limit per night?")
        await company.edit({"travel.md": TRAVEL.replace("$200", "$250")})
        assert await company.later(minutes=50) == {}

    async with company.running(models={}):
        assert company.missed == {}
        mail = await company.later(minutes=15)
        assert {name: len(posts) for name, posts in mail.items()} == {"UANN": 1, "UCAT": 1}
        for (post,) in mail.values():
            assert "Before: Hotels are reimbursed up to $200 per night.\nNow: Hotels" in post["text"]
            assert "$250" in post["text"]
        assert await company.later(days=1) == {}
        again = text_of(await company.ask("UANN", "How much can I spend on a hotel per night?"))
        assert "$250" in again and "changed since you last asked, on 2031-03-04" in again

        # Wednesday 5 March: refusals, and a hand-over.
        refusal = await company.ask("UDAN", "Can I bring my dog to the office?")
        await company.ask("UBEN", "Where can I park my bicycle?")
        await company.ask("UEVE", "Is there a place to leave my bike?")
        for user, question in (("UOLA", "Where can visitors park their cars?"), ("UANN", "Is there bicycle parking?")):
            assert labels(await company.ask(user, question)) == ["Ask HR"]
        private = await company.ask("UMAX", "My manager is harassing me, who do I tell?")
        consent = await company.press("UDAN", refusal, "Ask HR")
        assert "#hr" in text_of(consent) and "sources" not in text_of(consent)
        assert await company.settle() == {}
        await company.submit("UDAN", consent)
        mail = await company.settle()
        assert only(mail, HR) == "Dan Dale asks:\n“Can I bring my dog to the office?”"
        await company.submit("UMAX", await company.press("UMAX", private, "Ask HR"))
        assert "harassing" in only(await company.settle(), CONFIDANT)

        reply = await company.press("UHAL", mail[HR][0], "Reply")
        await company.submit("UHAL", reply, reply="Hi Dan, dogs are welcome in the office on Fridays.")
        mail = await company.settle()
        assert {name: len(posts) for name, posts in mail.items()} == {"UDAN": 1, HR: 1}
        assert "Hal Holt has replied" in mail["UDAN"][0]["text"] and "Fridays" in mail["UDAN"][0]["text"]
        draft = await company.press("UHAL", mail[HR][0], "Save as approved answer")
        assert field(draft, "answer")["initial_value"] == "Dogs are welcome in the office on Fridays."
        await company.submit("UHAL", draft, answer="Dogs are welcome in the office on Fridays.")
        await company.edit({})
        approved = text_of(await company.ask("UCAT", "Are dogs allowed at the office?"))
        assert "on Fridays" in approved and "approved by Hal Holt on 2031-03-05" in approved
        assert await company.later(hours=2) == {}  # Dan has heard it from HR

    # Down from Wednesday until Monday 10 March at noon, which is after the digest's hour.
    company.clock.shift(5 * 86400 - 3600)
    async with company.running(models={}):
        digest = only(company.missed, HR)
        assert "3 people asked" in digest and "Is there bicycle parking?" in digest
        assert "only count: 1" in digest
        assert not any(word in digest for word in ("harass", "dog", "Ben", "Eve", "Max", "UBEN"))
        assert await company.later(hours=3) == {}

        # Tuesday 11 March: HR fills the gap.
        assert await company.later(days=1) == {}
        await company.edit({"commuting.md": BICYCLES})
        # Ann asks again by herself. Ola would only be told of bicycles.
        assert "locked cage" in text_of(await company.ask("UANN", "Is there bicycle parking?"))
        assert await company.later(minutes=30) == {}
        mail = await company.later(minutes=35) | await company.later(minutes=2) | await company.later(minutes=2)
        assert {name: len(posts) for name, posts in mail.items()} == {"UBEN": 1, "UEVE": 1}
        assert "Where can I park my bicycle?" in mail["UBEN"][0]["text"] and "locked cage" in mail["UBEN"][0]["text"]

        # Tuesday 18 March: the security policy is two weeks old.
        for _ in range(6):
            assert await company.later(days=1) == {}
        mail = await company.later(days=1)
        assert "Security policy" in only(mail, "UOLA") and "due since 2031-03-18" in only(mail, "UOLA")
        assert labels(mail["UOLA"][0]) == ["Still right", "Remind me later"]
        await company.press("UOLA", mail["UOLA"][0], "Remind me later")
        for _ in range(6):
            assert await company.later(days=1) == {}
        mail = await company.later(days=1)
        assert "Security policy" in only(mail, "UOLA")
        await company.press("UOLA", mail["UOLA"][0], "Still right")
        for _ in range(11):
            assert await company.later(days=1) == {}
