"""`footnote eval`. Like the other commands, it imports what it needs when it runs."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from bot.cli.options import json_option

if TYPE_CHECKING:
    from agent.evaluation.cases import Case
    from agent.evaluation.marking import Result
    from bot.settings.fields import Settings

DRAFTED_QUESTIONS = 100


@click.command("eval")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--docs", type=click.Path(path_type=Path), metavar="FOLDER", help="The folder of documents. Default: DIR/docs."
)
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Score a fixed sample of N, or draft N.")
@json_option
@click.option("--save", type=click.Path(dir_okay=False, writable=True, path_type=Path), help="Save the run.")
@click.option(
    "--against",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Compare with a saved run, and fail on a regression.",
)
@click.option("--draft", is_flag=True, help="Write a starter DIR/questions.jsonl from the documents.")
def evaluate(
    folder: Path,
    docs: Path | None,
    limit: int | None,
    as_json: bool,
    save: Path | None,
    against: Path | None,
    draft: bool,
) -> None:
    """Score the answers to DIR/questions.jsonl.

    The documents get a cached index of their own; a deployment's data is never touched.
    """
    from agent.evaluation.cases import EvaluationError
    from bot.cli.terminal import show
    from bot.settings.loading import load_settings

    docs, questions = docs or folder / "docs", folder / "questions.jsonl"
    if not docs.is_dir():
        raise click.UsageError(f"{docs} is not a folder. Name the folder of documents with --docs.")
    if draft and (as_json or save or against):
        raise click.UsageError("--draft scores nothing, so it takes no --json, --save or --against.")
    if save and not save.parent.is_dir():
        raise click.UsageError(f"{save} cannot be saved: {save.parent} is not a folder.")
    settings = load_settings().for_folder(docs)
    try:
        if draft:
            _draft(settings, questions, limit or DRAFTED_QUESTIONS)
        else:
            _score(settings, questions, limit, as_json, save, against)
    except EvaluationError as error:
        show(f"Error: {error}", err=True)
        raise SystemExit(2) from None


def _score(
    settings: "Settings", questions: Path, limit: int | None, as_json: bool, save: Path | None, against: Path | None
) -> None:
    import asyncio
    import random

    from agent.evaluation.baseline import compare, load_results, save_results, to_json
    from agent.evaluation.cases import load_cases
    from agent.evaluation.report import report
    from bot.cli.terminal import show, show_json
    from bot.data_folder import DataFolder

    cases = load_cases(questions)
    if limit and limit < len(cases):
        cases = random.Random(0).sample(cases, limit)
    saved = load_results(against, cases) if against else None
    if drafts := sum(case.draft for case in cases):
        show(f"{drafts} questions are drafts in the documents' own words, so they score too well.", err=True)
    with DataFolder(settings.data_dir).claim():
        results = asyncio.run(_ask(settings, cases))
    comparison = compare(saved, results) if saved else None
    if as_json:
        show_json(to_json(results, comparison))
    else:
        show(report(results, comparison))
    if save:
        save_results(save, results)
    if comparison and comparison.regressions:
        raise SystemExit(1)


async def _ask(settings: "Settings", cases: list["Case"]) -> list["Result"]:
    from agent.evaluation.running import run_cases
    from bot.cli.local import open_local
    from bot.cli.terminal import showing_progress

    assert settings.docs
    results: list[Result] = []

    async def progress() -> str:
        return f"Asked {len(results)} of {len(cases)} questions"

    async with open_local(settings) as local:
        await local.catch_up()
        async with showing_progress(progress):
            async for result in run_cases(cases, local.footnote.agent, settings.docs):
                results.append(result)
    return results


def _draft(settings: "Settings", questions: Path, count: int) -> None:
    import asyncio

    from agent.evaluation.cases import EvaluationError, save_cases
    from bot.cli.terminal import show
    from bot.data_folder import DataFolder

    if questions.exists():
        raise EvaluationError(f"{questions} exists already. Move it away, or draft into another folder.")
    with DataFolder(settings.data_dir).claim():
        cases = asyncio.run(_read_and_draft(settings, count))
    if not cases:
        raise EvaluationError(f"{settings.docs} has no unrestricted document with headings, clauses or tables.")
    save_cases(questions, cases)
    show(f'Drafted {len(cases)} questions in {questions}. Reword each as a colleague would ask it, and drop "draft".')


async def _read_and_draft(settings: "Settings", count: int) -> list["Case"]:
    """Through the catalog, which knows who may read what. No model is loaded."""
    import asyncio
    from contextlib import AsyncExitStack

    from agent.evaluation.drafting import draft_cases, passages_in
    from bot.cli.terminal import showing_progress
    from bot.wiring.storage import open_engine, sources_of
    from index.catalog.catalog import Catalog
    from index.ingestion.ingester import Ingester

    async def progress() -> str:
        return f"Reading documents, {ingester.pending} to go"

    async with AsyncExitStack() as stack:
        engine = await asyncio.to_thread(open_engine, settings)
        stack.callback(engine.dispose)
        ingester = Ingester(engine, sources_of(settings), on_change=lambda: None)
        stack.push_async_callback(ingester.close)
        await stack.enter_async_context(showing_progress(progress))
        await ingester.scan()
        return await asyncio.to_thread(draft_cases, passages_in(Catalog(engine)), count)
