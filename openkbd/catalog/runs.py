"""The catalog's runs, and what their models have used."""

import sqlite3
import time

import msgspec

from openkbd.kb.records import Run, RunEnded, RunOptions, Spent, StopReason

_decode = msgspec.msgpack.Decoder(Run).decode


class Runs:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def next_number(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(run), 0) + 1 FROM runs").fetchone()[0])

    def new(self, command: str, options: RunOptions, request: str | None = None) -> Run:
        """Return the record of a run that starts now. Its number is taken once that is noted."""
        return Run(self.next_number(), command, request, time.time(), options)

    def get(self, number: int) -> Run | None:
        return next(iter(self._where("run = ?", number)), None)

    def of_request(self, request: str) -> Run | None:
        return next(iter(self._where("request = ?", request)), None)

    def unended(self) -> list[Run]:
        return self._where("stop_reason IS NULL")

    def stop_reason(self, number: int) -> StopReason | None:
        row = self._db.execute("SELECT stop_reason FROM runs WHERE run = ?", (number,)).fetchone()
        return row[0] if row else None

    def model_of_stopped(self, before: int) -> str | None:
        """Return the latest model of the runs that stopped short, back to one that did not."""
        number = before - 1
        while self.stop_reason(number) not in (None, "drained"):
            if (run := self.get(number)) and run.options.model:
                return run.options.model
            number -= 1
        return None

    def spent(self, since_day: str = "") -> tuple[int, int, int]:
        """Return the calls to models, and the tokens of their prompts and of their replies."""
        query = "SELECT total(calls), total(prompt), total(reply) FROM spending WHERE day >= ?"
        calls, prompt, reply = self._db.execute(query, (since_day,)).fetchone()
        return int(calls), int(prompt), int(reply)

    def apply(self, record: Run | RunEnded | Spent) -> None:
        execute = self._db.execute
        match record:
            case Run():
                row = (record.run, record.request, msgspec.msgpack.encode(record))
                execute("INSERT INTO runs VALUES (?, ?, ?, NULL)", row)
            case RunEnded(run, stop_reason):
                execute("UPDATE runs SET stop_reason = ? WHERE run = ?", (stop_reason, run))
            case Spent(_, _, day, calls, prompt, reply):
                execute(
                    """INSERT INTO spending VALUES (?, ?2, ?3, ?4) ON CONFLICT (day) DO UPDATE
                       SET calls = calls + ?2, prompt = prompt + ?3, reply = reply + ?4""",
                    (day, calls, prompt, reply),
                )

    def _where(self, where: str, *values: object) -> list[Run]:
        rows = self._db.execute(f"SELECT record FROM runs WHERE {where}", values)
        return [_decode(record) for (record,) in rows]
