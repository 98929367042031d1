"""A folder of documents with its catalog, as the ingestion tests see them."""

from datetime import date

from index.access import EVERYONE
from index.catalog.catalog import Catalog
from index.ingestion.ingester import Ingester
from index.ingestion.report import report
from index.sources.config import SourceConfig

MANAGER = frozenset({"slack:U1", "slack-group:MANAGERS"})
MANAGERS_ONLY = 'readers = ["slack-group:MANAGERS"]\n'
PAY = """# Pay bands

Band one runs from 50,000 to 60,000.

Band two runs from 60,000 to 80,000.

Band three is set by the board.
"""


class Drive:
    def __init__(self, root, engine):
        self.root = root
        self.engine = engine
        self.catalog = Catalog(engine)
        self.sources = [SourceConfig(id="docs", url=str(root))]
        self.ever_open = set()  # every text that any commit showed to everyone
        root.mkdir()

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def move(self, old, new):
        (self.root / new).parent.mkdir(parents=True, exist_ok=True)
        (self.root / old).rename(self.root / new)

    def delete(self, path):
        (self.root / path).unlink()

    def ingester(self):
        return Ingester(self.engine, self.sources, lambda: self.ever_open.update(self.texts().values()))

    async def scan(self):
        """Each scan is also a restart."""
        ingester = self.ingester()
        try:
            await ingester.scan()
        finally:
            await ingester.close()

    def passages(self):
        return [stored for change in self.catalog.changes(0, 10_000) for stored in change.passages]

    def texts(self, audience=EVERYONE, day=None):
        """What that audience can be told on that day, by path."""
        day = day or date.today()
        texts = {}
        for stored in self.passages():
            scope, path = stored.document.scope, stored.document.path
            if scope.admits(audience) and not scope.has_expired(day) and not scope.is_upcoming(day):
                texts[path] = f"{texts.get(path, '')}\n{stored.passage.text}".strip()
        return texts

    def document(self, path):
        [document] = [document for document in self.catalog.documents() if document.path == path]
        return document

    def problems(self):
        return {problem.path: f"{problem.kind}: {problem.detail}" for problem in report(self.engine).problems}

    def source_problems(self):
        return "\n".join(problem.detail for problem in report(self.engine).source_problems)
