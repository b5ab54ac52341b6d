"""One run from its place in a queue to its end, and the events that tell of it."""

import threading
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from phone_agent.engine.handle import Run
from phone_agent.records import Asked, Asking, Called, Decided, Looked, Record, Started, Thinking
from phone_agent.records.tally import Tally
from phone_agent.server.feed import Feed
from phone_agent.server.orders import RunOrder
from phone_agent.server.views import QuestionInfo, RunInfo, ordered_info, so_far


class RunLog(BaseModel):
    """What a run has said so far."""

    records: list[Record]
    thinking: str = ""
    """What has streamed since the last decision."""
    event: int
    """The id of the last event that this takes in."""


class QueuedRun:
    """A run that the console holds. It listens to the run, and does no more there than note."""

    def __init__(self, order: RunOrder, feed: Feed, earlier: Sequence[Record] = ()) -> None:
        self.order = order
        self.run: Run | None = None
        self.blocked = False
        """Whether it is waiting for a phone that another process holds."""
        self.called_off = threading.Event()
        self._feed, self._lock = feed, threading.RLock()
        self._records, self._tally = list(map(_for_clients, earlier)), Tally(earlier)
        self._thinking = ""
        self._asked: QuestionInfo | None = None
        self._answer_within = 0.0

    @property
    def question(self) -> QuestionInfo | None:
        asked, asking = self._asked, self.run and self.run.question
        return asked if asked and asking and asked.id == asking.id else None

    def info(self) -> RunInfo:
        with self._lock:
            question = self.question
            return ordered_info(
                self.order,
                so_far(self._tally, self.order.id),
                status="waiting" if question else "running" if self.run else "queued",
                question=question and question.id,
                has_report=any(isinstance(record, Started) for record in self._records),
            )

    def log(self) -> RunLog:
        with self._lock:
            event = self._feed.last_id
            return RunLog(records=list(self._records), thinking=self._thinking, event=event)

    def announce(self) -> None:
        with self._lock:
            self._feed.publish("run", self.info())

    def follow(self, run: Run, answer_within: float) -> None:
        self.run, self._answer_within = run, answer_within
        self.announce()
        run.listen(self._hear)

    def _hear(self, record: Record) -> None:
        with self._lock:
            if isinstance(record, Asking):
                self._asked = self._question_of(record)
                self._feed.publish("question", self._asked)
            else:
                self._note(_for_clients(record))
            if isinstance(record, Asked) and self._asked:
                self._feed.publish("question_closed", {"id": self._asked.id, "run": self.order.id})
                self._asked = None
            if isinstance(record, Started | Called | Decided | Asking | Asked):
                self.announce()

    def _note(self, record: Record) -> None:
        if isinstance(record, Thinking):
            self._thinking += record.text
        else:
            self._records.append(record)
            self._tally(record)
        if isinstance(record, Looked | Decided):
            self._thinking = ""
        self._feed.publish("record", {"run": self.order.id, "record": record})

    def _question_of(self, asking: Asking) -> QuestionInfo:
        return QuestionInfo(
            id=asking.id,
            run=self.order.id,
            phone=self.order.phone,
            task=self.order.task,
            form=asking.form,
            text=asking.question,
            amount=asking.amount or None,
            picture=f"/api/questions/{asking.id}/picture" if asking.picture else None,
            expires=asking.at + self._answer_within,
        )


def stored_log(records: Sequence[Record], feed: Feed) -> RunLog:
    return RunLog(records=list(map(_for_clients, records)), event=feed.last_id)


def _for_clients(record: Record) -> Record:
    """The record with no image in it, and with a picture's name in place of its path."""
    if isinstance(record, Looked):
        return record.model_copy(update={"image": None})
    if picture := getattr(record, "picture", ""):
        return record.model_copy(update={"picture": Path(picture).name})
    return record
