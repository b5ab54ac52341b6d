"""Chooses which of a run's events to tell, and words them."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime

from phone_agent.config.settings import Settings
from phone_agent.core.errors import BadInput, Status, Unavailable
from phone_agent.core.outcome import Outcome
from phone_agent.guards.secrets import Secrets
from phone_agent.language import in_lang, joined, tr
from phone_agent.memory import private
from phone_agent.notify.sending import Message, send
from phone_agent.records import Asked, Asking, Corrected, Record

LONGEST_TASK, LONGEST_TEXT = 200, 1200
"""Characters. WeCom takes 2,048 bytes and Bark 4 kB, and the link must not be cut off."""
Link = Callable[[str], str | None]
"""Gives the address of the page for one question, by the question's id."""


class Notifier:
    """Listens to one run. It sends on a thread of its own, so a slow service holds up no step."""

    def __init__(self, settings: Settings, task: str, link: Link | None = None) -> None:
        self._settings, self._task, self._link = settings, task, link
        self._credentials = private.credentials(task)
        self._sender = ThreadPoolExecutor(1, "phone-agent-notify")
        self._sent: list[Future[str | None]] = []

    def __call__(self, record: Record) -> None:
        match record:
            case Asking() if _is_wanted(self._settings, "question"):
                link = self._link and self._link(record.id)
                body = self._body(record.question, link or "")
                self._send(Message(_title(record.form), body, "warning", record.picture))
            case Asked(answer=str(words)) if private.is_credential(record.question, words):
                self._credentials.add(words)
            case Asked(answer=str(words)) | Corrected(text=words):
                self._credentials |= private.credentials(words)

    def close(self, outcome: Outcome) -> list[str]:
        """Tell how the run ended, wait for what is under way, and give what could not be sent."""
        if outcome.ok and _is_wanted(self._settings, "result"):
            self._send(Message(tr("Done"), self._body(outcome.message), "success"))
        failed = outcome.status not in (Status.DONE, Status.INTERRUPTED)
        if failed and _is_wanted(self._settings, "failure"):
            run = tr("Run: {run}", run=outcome.run) if outcome.run else ""
            self._send(Message(tr("Not done"), self._body(outcome.reason, run), "failure"))
        self._sender.shutdown()
        return list(dict.fromkeys(filter(None, map(_problem, self._sent))))

    def _body(self, text: str, last_line: str = "") -> str:
        task = _without_secrets(self._settings, self._task, self._credentials, LONGEST_TASK)
        text = _without_secrets(self._settings, text, self._credentials, LONGEST_TEXT)
        return joined("\n\n", filter(None, [tr("Task: {task}", task=task), text, last_line]))

    def _send(self, message: Message) -> None:
        self._sent.append(self._sender.submit(send, self._settings, message))


def tell_of_missed(settings: Settings, title: str, at: datetime) -> str | None:
    """Say that a schedule's time went by. Give what went wrong with that, if anything."""
    if not _is_wanted(settings, "failure"):
        return None
    task = _without_secrets(settings, title, set(), LONGEST_TASK)
    late = tr("It was due at {at:%Y-%m-%d %H:%M}, and it is now too late to run it.", at=at)
    body = joined("\n\n", [tr("Task: {task}", task=task), late])
    return send(settings, Message(tr("A schedule was missed"), body, "failure"))


def send_test(settings: Settings) -> None:
    """Send a message to every URL, and raise if one did not get it."""
    if not settings.notify:
        raise BadInput(tr("The setting `notify` has no URL."))
    if problem := send(settings, Message("phone-agent", tr("Notifications reach you here."))):
        raise Unavailable(problem)


def _is_wanted(settings: Settings, event: str) -> bool:
    return bool(settings.notify) and event in settings.notify_on


def _title(form: str) -> str:
    return {
        "confirm": tr("Your yes is needed"),
        "take_over": tr("Please take over the phone"),
        "choose": tr("Your answer is needed"),
    }[form]


def _without_secrets(settings: Settings, text: str, credentials: set[str], longest: int) -> str:
    """The message leaves the computer, so what only looks like a password is hidden too."""
    text = private.hide(Secrets(settings).scrub(in_lang(text, settings.lang)), credentials)
    return text if len(text) <= longest else f"{text[:longest]}…"


def _problem(sent: "Future[str | None]") -> str | None:
    """Even a fault in one of Apprise's hundred services must not fail a run."""
    if error := sent.exception():
        return tr("The notification could not be sent: {error}.", error=type(error).__name__)
    return sent.result()
