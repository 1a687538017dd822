"""Join a warehouse's query history: how much each table is read, and the queries that no source has."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec.structs import replace

from datalineage.engine import plan
from datalineage.graph.names import Keys
from datalineage.graph.observed.explaining import Estate, Shape
from datalineage.graph.observed.plans import Piece, doubtful, names_read, names_written
from datalineage.graph.observed.record import Record
from datalineage.models.observed import Job, Sql

# Who read a table, how often, and when last.
Reading = tuple[str, int, datetime | None]


class History:
    def __init__(self, record: Record, estate: Estate, users: Sequence[tuple[Job, list[Piece]]]) -> None:
        self._record, self._estate = record, estate
        self.readings: dict[Keys, list[Reading]] = {}
        self._senders = Counter[Shape]()
        self._known = {own: shape for _, pieces in users for own in pieces if (shape := estate.query_of(own))}
        for job, pieces in users:
            self._senders.update({self._known[own] for own in pieces if own in self._known})
            reads = {
                (id(own.fact), name.keys): own.fact
                for own in pieces
                for name in names_read(own.statement)
                if name.keys not in [target.keys for target in names_written(own.statement)]
            }
            for (_, keys), fact in reads.items():
                calls = fact.calls if isinstance(fact, Sql) else 1
                self.readings.setdefault(keys, []).append((job.name, calls, fact.seen))

    def sessions(self, job: Job, pieces: Sequence[Piece]) -> list[list[Piece]]:
        """Each query stands alone, unless it uses a table that an earlier one makes only for a while."""
        sessions: list[list[Piece]] = []
        makers: dict[Keys, list[Piece]] = {}
        lasting: set[Keys] = set()
        for piece in self._unexplained(job, pieces):
            own = piece.statement
            names = [name.keys for name in (*names_written(own), *names_read(own))]
            if isinstance(own, plan.Rename):
                makers.get(own.target.keys, []).append(piece)
                continue
            session = next((makers[keys] for keys in names if keys in makers and keys not in lasting), None)
            if session is None:
                sessions.append(session := [])
            session.append(piece)
            if isinstance(own, plan.Write) and own.target and own.effect == "define":
                makers[own.target.keys] = session
                lasting.update([own.target.keys] * (not own.temporary))
        return sessions

    def _unexplained(self, job: Job, pieces: Sequence[Piece]) -> Iterator[Piece]:
        for number, piece in enumerate(pieces):
            own = piece.statement
            # An ALTER or a DROP has run, and is no consumer. Nor is a table's bare DDL.
            if not (names_read(own) or isinstance(own, plan.Rename) or getattr(own, "kind", "") == "truncated"):
                continue
            if isinstance(own, plan.Unread) and own.kind != "truncated":
                piece = Piece(piece.fact, piece.document, piece.rules, replace(own, anything=False))
            is_shared = piece in self._known and self._senders[self._known[piece]] > 1
            known = piece in self._known or self._estate.is_dbts(piece) or self._estate.has_writer(piece)
            if self._record.settles(("shared", job.name, job.tool, number), is_shared):
                reason = "the project's code has this query, but more than one user sends it"
                yield doubtful(piece, reason, "Ask whether this user runs that code or a copy of it.")
            elif not self._record.settles(("query", job.name, job.tool, number), known):
                yield piece
