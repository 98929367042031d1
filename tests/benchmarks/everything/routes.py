"""The API, Slack's events, the pages and their forms."""

import asyncio
import itertools
from functools import partial

import aiohttp

from tests.benchmarks.corpus import spread
from tests.benchmarks.everything.deployment import CHAT, operator_at
from tests.benchmarks.everything.stopwatch import processor_seconds, report, seconds_for
from tests.stand_ins import slack_payloads

_IDLE_SECONDS = 10


async def api(watch):
    service, slack, numbers = watch.service, watch.slack, itertools.count()

    async def get(path):
        async with aiohttp.request("GET", service.url + path, raise_for_status=True) as response:
            await response.read()

    async def write():
        number = next(numbers)
        return await slack.write(f"U{number}", f"D{number}", next(watch.questions))

    async def open_home():
        slack.homes.clear()
        await slack.deliver(slack_payloads.home_opened(f"U{next(numbers)}"))
        while not slack.homes:  # noqa: ASYNC110
            await asyncio.sleep(0.005)

    await service.command("check")  # the first round has then ended
    before = processor_seconds(service)
    await asyncio.sleep(_IDLE_SECONDS)
    report(f"processor time in {_IDLE_SECONDS} idle seconds", processor_seconds(service) - before)
    for path in ("/healthz", "/readyz", "/metrics", "/api/openapi.json"):
        await watch.time(f"GET {path}", partial(get, path))
    seconds = [await seconds_for(watch.ask()) for _ in range(42)]
    report("POST /api/ask, mean", sum(seconds) / len(seconds), spread(seconds))
    slack.events_url, acknowledged, answered = f"{service.url}/slack/events", [], []
    for _ in range(12):
        acknowledged.append(await seconds_for(writing := asyncio.ensure_future(write())))
        answered.append(acknowledged[-1] + await seconds_for(slack.replies(writing.result(), seconds=60)))
    report("POST /slack/events, mean", sum(acknowledged) / 12, spread(acknowledged))
    report("Slack: from message to reply, mean", sum(answered) / 12, spread(answered))
    await watch.time("Slack: the home tab", open_home)


async def pages(watch):
    document, request_id = _most_quoted(watch), watch.one("SELECT request_id FROM turns WHERE id = 2001")
    last_page = watch.one("SELECT count(*) FROM documents") // 60
    paths = f"/sign-in / {CHAT} /me /source/{document} /documents /documents?search=0009 /documents?problems=1"
    paths += f" /documents?page={last_page} /documents/add /documents/{document} /insights /insights?days=90"
    exports = ("usage", "topics", "documents", "gaps", "reviews", "answers")
    paths += "".join(f" /insights/{name}.csv?days=90" for name in exports)
    paths += f" /health /health/trace?request_id={request_id} /people"
    async with operator_at(watch.service) as operator:
        for path in paths.split():
            await watch.time(f"GET {path}", lambda path=path: _succeeds(operator.get(path)))

        async def browse():
            for path in paths.split():
                await _succeeds(operator.get(path))

        await watch.beside_answers("every page, one after another", browse())


async def forms(watch):
    async with operator_at(watch.service) as operator:

        async def post(label, path, **fields):
            page = asyncio.ensure_future(_succeeds(operator.post(path, **fields)))
            report(f"POST {label}", await seconds_for(page))
            return page.result()

        quoted, text = f"/documents/{_most_quoted(watch)}", b"# Bicycles\n\nThe bicycle shed opens at six."
        await post("a question", CHAT, question=next(watch.questions), form_id="2")
        await post("properties", quoted, access="everyone", department="Finance")
        await post("withdraw the most quoted document", f"{quoted}/withdraw", confirmed="withdraw")
        await post("restore it", f"{quoted}/restore", confirmed="restore")
        added = (await post("a new file", "/documents/add", access="everyone", file=("bicycles.md", text))).path
        await post("its next version", f"{added}/replace", file=("bicycles.md", text.replace(b"six", b"seven")))
        await post("delete it", f"{added}/delete", confirmed="delete")
        await post("replay", "/health/trace", request_id=watch.one("SELECT request_id FROM turns WHERE id = 2001"))
        await post("check now", "/health")
        await post("grant a role", "/people", person="slack:U7", role="editor", confirmed="grant")


def _most_quoted(watch):
    """Among the generated ones that everyone may read."""
    query = "SELECT document_id FROM topics JOIN documents ON documents.id = document_id"
    return watch.one(f"{query} WHERE topics.id >= 1000 AND readers LIKE '[[],%' ORDER BY topics.id LIMIT 1")


async def _succeeds(request):
    page = await request
    assert page.status == 200, (page.path, page.status, page.text[:300])
    return page
