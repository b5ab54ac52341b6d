"""One file a model family. A dialect follows from the model's name, unless one is named."""

from contextlib import suppress

from phone_agent.actions import Action
from phone_agent.core.errors import BadInput
from phone_agent.language import listed, tr
from phone_agent.model.dialects import autoglm, gelab, mai_ui, qwen, tools, ui_tars
from phone_agent.model.dialects.base import Dialect, Turn
from phone_agent.model.dialects.reading import Reading, Unreadable
from phone_agent.model.messages import Size

__all__ = ["DIALECTS", "Dialect", "Reading", "Turn", "Unreadable", "register_dialect"]

DIALECTS: dict[str, Dialect] = {}


def register_dialect(dialect: Dialect) -> None:
    """Offer a dialect to `--dialect`, and to the models it matches. The latest to match wins."""
    DIALECTS.pop(dialect.name.lower(), None)
    DIALECTS[dialect.name.lower()] = dialect


def choose_dialect(model: str, name: str | None = None, otherwise: str = "autoglm") -> Dialect:
    if name is None:
        matches = (dialect for dialect in reversed(DIALECTS.values()) if dialect.serves(model))
        return next(matches, DIALECTS[otherwise.lower()])
    if name not in DIALECTS:
        raise BadInput(
            tr(
                "Unknown dialect {name!r}. Choose from: {dialects}.",
                name=name,
                dialects=listed(sorted(DIALECTS)),
            )
        )
    return DIALECTS[name]


def dialects_that_read(reply: str, size: Size) -> dict[str, Action]:
    """The first action that each dialect finds in a reply, by the dialect's name."""
    found = {}
    for name, dialect in DIALECTS.items():
        with suppress(Unreadable):
            found[name] = dialect.read(reply, size).actions[0]
    return found


for _dialect in (
    *tools.FAMILY,  # first, since its names are the broadest
    *qwen.FAMILY,
    *ui_tars.FAMILY,
    mai_ui.MAI_UI,
    gelab.GELAB,
    autoglm.GLM,
    autoglm.AUTOGLM,
):
    register_dialect(_dialect)
