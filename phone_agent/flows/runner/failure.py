"""Gathers the apps' log and the UI tree when a flow fails."""

from collections.abc import Sequence
from dataclasses import replace

from phone_agent.adb import logcat
from phone_agent.core.errors import Unavailable
from phone_agent.core.screen import HOME, Element, Screen
from phone_agent.engine.session import Session
from phone_agent.flows.format.targets import STATES, state_in_words
from phone_agent.guards.secrets import Secrets
from phone_agent.language import in_lang, joined, tr
from phone_agent.perception.observation import Observation
from phone_agent.records import Looked, Notice
from phone_agent.runs.evidence import Evidence
from phone_agent.runs.store import StoredRun

LOG_LINES = 1000  # the last that are kept
_TRAITS = {"clickable": tr("clickable"), "editable": tr("editable"), "password": tr("password")}


def keep_evidence(session: Session, app: str, seconds: float, seen: Observation | None) -> None:
    """The failure stands, whatever goes wrong here."""
    scrub, nodes = session.secrets.scrub, list[Element]()
    if seen:
        tree = seen.view.tree_if_read or seen.unmasked_view.tree_if_read
        nodes = without_secrets(tree, seen.screen, session.secrets)
    try:
        looks = (it for it in StoredRun(session.journal.folder).records if isinstance(it, Looked))
        shown = {look.package for look in looks if look.app != HOME}
        packages = list(filter(None, {session.phone.package_of(app), *shown}))
        log = logcat.read(session.phone.link, packages, seconds)
        if log.mishaps:
            session.emit(
                Notice(text=tr("An app crashed or did not respond. The report has its trace."))
            )
        last = "\n".join(scrub(log.lines).split("\n")[-LOG_LINES:])
        lines = ("  " * max(0, node.depth - 1) + described(node) for node in nodes)
        outline = in_lang(joined("\n", lines), session.settings.lang)
        Evidence(mishaps=scrub(log.mishaps), logcat=last, tree=outline).save(session.journal.folder)
    except (Unavailable, OSError) as error:
        session.emit(Notice(text=tr("The app's log could not be kept: {error}", error=error)))


def without_secrets(tree: Sequence[Element], screen: Screen, secrets: Secrets) -> list[Element]:
    """A field may hold a piece of a secret, so on a masked screen none is quoted."""
    return [
        replace(
            node,
            text=""
            if node.password or (node.editable and screen.unmasked)
            else secrets.scrub(node.text),
            description=secrets.scrub(node.description),
        )
        for node in tree
    ]


def states_of(node: Element) -> list[str]:
    """The node's states that are worth a word."""
    usual = {"enabled": True, "checked": None}
    odd = (key for key in STATES if getattr(node, key) is not usual.get(key, False))
    said = [state_in_words(key, getattr(node, key)) for key in odd]
    return [*(word for key, word in _TRAITS.items() if getattr(node, key)), *said]


def described(node: Element) -> str:
    labels = [f'"{" ".join(text.split())}"' for text in (node.text, node.description) if text]
    place = "[{:.0f}, {:.0f}, {:.0f}, {:.0f}]".format(*node.box)
    parts = [
        *labels,
        f"id {node.id.rpartition('/')[2]}" if node.id else "",
        *states_of(node),
        place,
    ]
    return joined(" · ", filter(None, parts))
