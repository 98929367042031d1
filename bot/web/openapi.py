"""The OpenAPI description of the HTTP API, made from the models that read its requests and write its replies."""

from functools import cache
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel, Field
from pydantic.json_schema import models_json_schema

from bot.web.contract import Answer, Ask

_SCHEMAS = "#/components/schemas/"


class Error(BaseModel):
    error: str = Field(description="The cause; for a malformed request, with the field's name")


class Liveness(BaseModel):
    alive: bool


class Readiness(BaseModel):
    ready: bool
    indexing: int | None = Field(description="The documents that are not yet in both indexes")
    reading: bool | None = Field(description="Files are still being read")
    loading: bool = Field(False, description="The models are still being loaded, and questions wait for them")
    why: str | None = Field(None, description="The cause, if it cannot even tell how far it is")


@cache
def describe_api() -> dict[str, Any]:
    models = [(model, "validation") for model in (Ask, Answer, Error, Liveness, Readiness)]
    _, schemas = models_json_schema(models, ref_template=_SCHEMAS + "{model}")  # type: ignore[arg-type]
    ask = {
        "operationId": "ask",
        "summary": "Answer a question from the documents",
        "security": [{"token": []}],
        "requestBody": {"required": True, **_json("JSON in UTF-8, at most 1 MiB", Ask)},
        "responses": {
            "200": _json("An answer, a clarifying question, a refusal or small talk", Answer),
            "400": _json("The request is malformed", Error),
            "401": _json("The token is wrong", Error),
            "404": _json("The API is off, since FOOTNOTE_API_TOKEN is not set", Error),
            "413": _json("The request is too large", Error),
            "429": _json("The user is over FOOTNOTE_USER_TURNS_PER_MINUTE", Answer),
            "500": _json("Answering failed; the log names the request_id", Answer),
            "503": _json("It is too busy, paused or stopping, or the database is down", Answer, Error),
        },
    }
    readiness = {
        "200": _json("It can answer", Readiness),
        "503": _json("It is starting or stopping, or has no database", Readiness),
    }
    metrics = {"description": "Prometheus's text format", "content": {"text/plain": {"schema": {"type": "string"}}}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Footnote", "version": version("footnote-bot")},
        "paths": {
            "/api/ask": {"post": ask},
            "/healthz": _get("liveness", "Whether the process lives", {"200": _json("It does", Liveness)}),
            "/readyz": _get("readiness", "Whether it can answer", readiness),
            "/metrics": _get("metrics", "Figures for monitoring", {"200": metrics}),
        },
        "components": {
            "schemas": schemas["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer", "description": "FOOTNOTE_API_TOKEN"}},
        },
    }


def _get(name: str, summary: str, responses: dict[str, Any]) -> dict[str, Any]:
    return {"get": {"operationId": name, "summary": summary, "responses": responses}}


def _json(description: str, *models: type[BaseModel]) -> dict[str, Any]:
    references = [{"$ref": _SCHEMAS + model.__name__} for model in models]
    schema = references[0] if len(references) == 1 else {"oneOf": references}
    return {"description": description, "content": {"application/json": {"schema": schema}}}
