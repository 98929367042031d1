"""The pages in headless Chromium."""

import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

from tests.servers import require

pytestmark = pytest.mark.asyncio(loop_scope="module")

QUIET = "background-networking component-update sync quic gpu"
MEASURES = """({
    language: document.documentElement.lang,
    width: document.documentElement.scrollWidth,
    unlabelled: [...document.querySelectorAll("input:not([type=hidden]), select, textarea")]
        .filter(field => !field.labels.length && !field.ariaLabel).length,
})"""
MARKUP = "<img src=x onerror=document.title='ran'><script>document.title='ran'</script>"


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    chromium, flags = require("chromium"), ["--no-first-run", *(f"--disable-{part}" for part in QUIET.split())]
    async with async_playwright() as playwright:
        yield (launched := await playwright.chromium.launch(executable_path=chromium, args=flags))
        await launched.close()


@pytest_asyncio.fixture(loop_scope="module")
async def signed_in(browser, site):
    """Fails the test if a page breaks its own policy, has a script error, or calls on another host."""
    contexts, faults = [], []

    async def open_page(user, **options):
        contexts.append(await browser.new_context(base_url=site.address, **options))
        page = await contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda request: request.url.startswith(site.address) or faults.append(request.url))
        await page.goto(await site.link_for(user))
        async with page.expect_navigation():
            await page.click("main button")
        return page

    yield open_page
    for context in contexts:
        await context.close()
    assert not faults


async def ask(page, question):
    await page.keyboard.type(question)
    async with page.expect_navigation():
        await page.keyboard.press("Enter")


async def test_asking_picking_an_option_rating_and_opening_the_highlighted_source(signed_in):
    page = await signed_in("slack:UEMP")
    await ask(page, "How many vacation days do I get?")
    await page.get_by_role("button", name="Canada").click()
    await expect(page.locator(".reply").last).to_contain_text("You get 20 vacation days a year.")
    await page.get_by_role("button", name="Helpful", exact=True).click()
    await expect(page.get_by_role("status")).to_contain_text("Thank")

    await page.wait_for_load_state()
    await ask(page, "What is the hotel cap in London?")
    await page.get_by_role("link", name="Travel policy > Hotels").click()
    await expect(page.locator("mark")).to_have_text("The hotel cap in London is $340 per night.")
    await expect(page.locator("mark")).to_be_in_viewport()
    await expect(page.locator(".paper")).to_contain_text("Book economy class.")
    await expect(page.locator("aside")).to_contain_text("Eddie Park")


async def test_an_uploaded_file_answers_its_readers_and_its_markup_stays_text(signed_in, site):
    page = await signed_in("slack:UED")
    await page.goto("/documents/add")
    text = f"# Bicycles\n\nThe bicycle allowance is $75 a month, on the form `{MARKUP}`.\n"
    await page.set_input_files("[name=file]", {"name": "自行车.md", "mimeType": "text/plain", "buffer": text.encode()})
    for reader in ("Eddie Park", "Bo Chen (slack:UBOSS)"):
        await page.get_by_label("Add a person or group").last.fill(reader)
    await page.get_by_role("button", name="Add").click()
    await expect(page.locator(".heading")).to_contain_text("自行车.md", timeout=15000)
    await site.settled()

    await page.goto("/")
    await ask(page, "What is the bicycle allowance?")
    await expect(page.locator(".reply")).to_contain_text(f"$75 a month, on the form {MARKUP}")
    await page.get_by_role("button", name="Show section").click()
    await expect(page.locator("mark")).to_contain_text(MARKUP)
    assert await page.title() == "Bicycles · Footnote"
    assert "$75" in (await site.boss.ask("What is the bicycle allowance?")).text
    assert "$75" not in (await site.employee.ask("What is the bicycle allowance?")).text


async def test_people_are_turned_away_from_what_their_role_may_not_see(signed_in, site):
    page = await signed_in("slack:UEMP", java_script_enabled=False)
    await expect(page.get_by_role("link", name="Documents")).to_have_count(0)
    assert (await page.goto("/documents")).status == 403
    await expect(page.locator("main")).to_contain_text("This page needs the role “Editor”")
    assert (await page.goto(f"/source/{site.id_of('zephyr.md')}")).status == 404
    await page.goto("/me")
    await page.get_by_role("button", name="Sign out").click()
    await page.goto("/")
    await expect(page.get_by_role("heading")).to_have_text("Sign in to Footnote")


async def test_every_page_fits_a_phone_in_chinese_and_its_fields_have_labels(signed_in, site):
    page = await signed_in("slack:UOP", locale="zh-CN", viewport={"width": 340, "height": 700})
    await ask(page, "hotel cap in London " + "W" * 60)
    travel = site.id_of("travel.md")
    lists = ("/me", "/documents", "/documents/add", "/insights", "/health", "/people")
    for path in (page.url.partition("#")[0], f"/source/{travel}", f"/documents/{travel}", *lists):
        assert (await page.goto(path)).ok
        assert await page.evaluate(MEASURES) == {"language": "zh-Hans", "width": 340, "unlabelled": 0}, path
