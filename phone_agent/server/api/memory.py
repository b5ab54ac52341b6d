"""What the agent remembers."""

from fastapi import APIRouter
from pydantic import BaseModel

from phone_agent.config.settings import Settings
from phone_agent.core.errors import BadInput
from phone_agent.language import in_lang, tr
from phone_agent.memory import edit
from phone_agent.memory.draft import Draft
from phone_agent.memory.recall import Retriever
from phone_agent.memory.store import Store
from phone_agent.server.api.common import RequestBody
from phone_agent.server.console import Console, TheConsole
from phone_agent.server.errors import HttpError

MOST_HITS = 50

router = APIRouter(prefix="/memory", tags=["memory"])


class EntryInfo(BaseModel):
    """One remembered sentence, as `memory list --json` gives it."""

    id: str
    text: str
    kind: str
    source: str
    date: str | None
    confidence: float
    page: str


class Forgotten(BaseModel):
    """What is gone, how many Git `commits` still hold it, and where else it may stand."""

    forgotten: list[EntryInfo]
    commits: int
    elsewhere: list[str]


class EntryBody(RequestBody):
    """One sentence, for an app's page, for the profile, or else for the general page."""

    text: str
    app: str | None = None
    profile: bool = False


@router.get("", response_model=list[EntryInfo])
def list_entries(console: TheConsole, query: str = "", page: str = "") -> list[dict[str, object]]:
    """The long-term entries, or those of one page, or the best ones for a query."""
    settings = _settings(console)
    if query.strip():
        hits = Retriever(settings, Store(settings), lambda text: None).search(query, MOST_HITS)
    else:
        hits = Draft(Store(settings)).look_up(page or None)
    return [hit.as_json() for hit in hits]


@router.post("", response_model=EntryInfo)
def add_entry(body: EntryBody, console: TheConsole) -> dict[str, object]:
    return edit.add(_settings(console), body.text, app=body.app, profile=body.profile).as_json()


@router.delete("/{id}", response_model=Forgotten)
def forget_entry(id: str, console: TheConsole, purge: bool = False) -> dict[str, object]:
    """Forget one entry. Without `purge`, the Git `commits` that are counted still hold it."""
    settings = _settings(console)
    if not any(hit.entry.id == id for hit in Draft(Store(settings)).look_up(id)):
        raise HttpError(404, tr("There is no such entry."))
    result = edit.forget(settings, id, purge=purge)
    return {
        "forgotten": [hit.as_json() for hit in result.entries],
        "commits": result.commits,
        "elsewhere": [in_lang(remark, settings.lang) for remark in result.elsewhere],
    }


def _settings(console: Console) -> Settings:
    if not (settings := console.settings()).memory:
        raise BadInput(tr("Memory is switched off, by PHONE_AGENT_MEMORY or in config.toml."))
    return settings
