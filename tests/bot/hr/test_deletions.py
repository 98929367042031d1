def policy(subject, days=10, title=None, properties="type: policy"):
    rules = f"{subject} lasts {days} days.\n\n## Asking\n\nAsk for {subject} early. Say when {subject} ends."
    return f"---\n{properties}\n---\n# {title or subject}\n\n## Length of {subject}\n\n{rules}\n"


async def test_only_a_new_edition_for_the_same_people_succeeds_a_deleted_document(company, database_url):
    """Each person follows one document, and is told either that it has changed or that it has gone."""
    old = {name: policy(name) for name in ("Apple", "Berry", "Cherry", "Damson", "Elder", "Fig", "Grape", "Hazel")}
    old |= {name: policy(name) for name in ("Kiwi", "Lemon", "Mango")}
    old |= {"Olive": policy("Olive", title="2030"), "Peach": policy("Peach", title="差旅制度2030年版")}
    new = {
        "Apple_2031_final.md": policy("Apple", 15, "Apple 2031 (v2)"),
        "Peach 2031.md": policy("Peach", 15, "差旅制度（2031年修订版）"),
        "Berry 2031.md": policy("Berry", 15, "Berry Canada"),
        "Cherry 2031.md": policy("Cherry", 15, properties="country: Canada"),
        "Damson 2031.md": policy("Damson", 15, properties="readers: [slack:UDAMSON, slack:UMAX]"),
        "Elder 2031.md": policy("Elder", 15, properties="expires: 2030-12-31"),
        "canada/Fig.md": policy("Fig", 15),
        "Kiwi 2031.md": policy("Kiwi", 15),
        "Kiwi 2032.md": policy("Kiwi", 20),
        "Lemon 2031.md": policy("Lemon", title="Lemon Canada") + "\nIn Canada it lasts longer.",
        "Mango 2031.md": policy("Mango", 15, "Mango 2"),
        "Olive 2031.md": policy("Olive", 15, "2031"),
    }
    async with company.running({f"{name}.md": text for name, text in old.items()}, database_url=database_url):
        for name in old:
            await company.follow(f"U{name.upper()}", f"How many days does {name} last?")
        await company.edit({"canada/Grape.md": old["Grape"]})  # a copy that stands beside it
        await company.later(days=2)
        await company.edit({f"{name}.md": None for name in old} | new)
        company.clock.shift(2 * 3600)
        await company.edit({"Hazel 2031.md": policy("Hazel", 15)})  # too late
        mail = await company.later(hours=2) | await company.later(minutes=2)
    told = {user[1:].title(): post["text"] for user, (post,) in mail.items()}
    assert {name for name in told if "lasts 15 days" in told[name]} == {"Apple", "Peach"}
    assert {name for name in told if "has been removed" in told[name]} == old.keys() - {"Apple", "Peach"}
