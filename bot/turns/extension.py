"""Where features join the road that every message takes."""

from sqlalchemy import Connection

from bot.turns.message import Result, Turn


class Extension:
    """Override what you need. Each method is called for every turn, synthetic ones too, so keep it cheap."""

    async def instead(self, turn: Turn) -> Result | None:
        """A result in place of the agent's. Only called for askers who are admitted."""
        return None

    async def amend(self, turn: Turn, result: Result) -> Result:
        """The result with notes, links or buttons added."""
        return result

    def record(self, connection: Connection, turn: Turn, result: Result) -> None:
        """Runs in the transaction that closes the turn. The reply still has its trace and passages."""

    def observe(self, turn: Turn, result: Result) -> None:
        """Runs once the turn is closed."""
