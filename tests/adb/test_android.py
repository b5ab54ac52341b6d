"""The coffee task on a phone for each thing that Android really does."""

import pytest
from PIL import ImageStat

from phone_agent.actions import Launch, Swipe, Tap, Type
from phone_agent.core.person import Callbacks
from phone_agent.core.protocols import Decision
from phone_agent.sandbox import SimPhone, Solver, languages, start_task
from phone_agent.sandbox.endpoint import image_of

pytestmark = pytest.mark.slow
OWN_CLIPBOARD = "my bank password"


def ran(sim, *words):
    return [command for command in sim.commands if command[: len(words)] == list(words)]


def brightness(picture):
    return ImageStat.Stat(picture.convert("L")).mean[0]


class Coffee:
    """One run of the task. `first` gives actions that come before the solver's own."""

    def __init__(self, rig, sim, first=(), **settings):
        self.sim, self.task, self.handovers, self.overlays = sim, start_task("coffee", sim), [], []
        sim.clipboard, sim.traps = OWN_CLIPBOARD, {"latte"}
        solver, first = Solver(self.task), list(first)

        def reply(request):
            self.overlays += [sim.clipboard] * (sim.overlay_until > 0)
            return Decision(action=first.pop(0)(sim)) if first else solver(request)

        def take_over(request):
            self.handovers.append(request)
            sim.take_over()
            return True

        rig.attach(sim)
        self.requests = rig.model(reply).requests
        # The gate is off but where it is at issue: it would read the same screens on each phone.
        settings = {"confirm": "never", "lang": sim.lang, "memory": False, **settings}
        self.outcome = rig.agent(Callbacks(take_over=take_over), **settings).execute(self.task.goal)
        self.feedback = " ".join(record.feedback for record in rig.kinds("result"))


def open_food(sim):
    return Launch(app="Meituan")


def type_words(sim):
    return Type(text="1 2 3")


def tap_search(sim):
    return Tap(point=sim.point("search_bar"))


def tap_back_arrow(sim):
    return Tap(point=sim.point("back"))


def scroll(sim):
    return Swipe(start=(500, 700), end=(500, 300))


def case(name, profile, holds, lang="en", first=(), settings=None, ends="", **changes):
    """`holds` judges the run. Where no coffee can be had, it `ends` with these words."""
    skip = pytest.mark.skipif(lang not in languages(), reason="no Chinese font")
    sim = {"profile": profile, "lang": lang, "slide": 0, "load": 0, **changes}
    return pytest.param(sim, first, settings or {}, holds, ends, id=name, marks=skip)


GATE = {"confirm": "risky"}
ICON = [open_food, tap_search, tap_back_arrow]
BEHAVIOURS = [
    case(
        "no dump unless a decision needs one",
        "default",
        lambda run: not ran(run.sim, "uiautomator"),
        settings=GATE,
    ),
    case(
        "a dump of a page that never idles is given up",
        "restless",
        lambda run: len(ran(run.sim, "uiautomator")) == 1 and run.sim.dumps_given_up == 1,
        first=ICON,
        settings=GATE | {"ui_dump_timeout": 0.5},
    ),
    case(
        "dumps can be turned off",
        "pinyin",
        lambda run: not ran(run.sim, "uiautomator"),
        first=ICON,
        settings=GATE | {"ui_dumps": False},
    ),
    case(
        "a list overshoots by under 100 px",
        "default",
        lambda run: 0 < max(touch.coast for touch in run.sim.touches) < 100,
        first=[open_food, scroll],
        size=(720, 1600),
        density=280,
    ),
    case(
        "no key is sent without a field",
        "default",
        lambda run: "Tap the field" in run.feedback and len(ran(run.sim, "input", "text")) == 1,
        first=[open_food, type_words],
        tree="hidden",
    ),
    case(
        "letters get past a pinyin keyboard with no tree",
        "pinyin-no-tree",
        lambda run: run.sim.food.query == "Sea Salt Coffee",
    ),
    case(
        "letters get past a pinyin keyboard with no tree and no cursor",
        "pinyin-no-tree",
        lambda run: run.sim.food.query == "Sea Salt Coffee",
        input_client=False,
    ),
    case("text is set, so no clipboard shows", "default", lambda run: not run.overlays, lang="cn"),
    case(
        "a paste shows only our own text",
        "default",
        lambda run: set(run.overlays) == {"海盐咖啡"} and not run.sim.overlay_until,
        lang="cn",
        tree="hidden",
    ),
    case(
        "a secure keyboard is handed over", "secure-keyboard", lambda run: len(run.handovers) == 1
    ),
    case(
        "the focused one of two displays is followed",
        "two-displays",
        lambda run: ran(run.sim, "input", "-d", "2"),
    ),
    case(
        "a cloud phone's words are quoted",
        "cloud",
        lambda run: "does not answer" not in run.outcome.message and not run.requests,
        ends="error: you should run glogin to login first",
    ),
    case(
        "Samsung's Auto Blocker is named",
        "auto-blocker",
        lambda run: not run.requests,
        ends="Auto Blocker",
    ),
    case(
        "LeakCanary's icon is passed over",
        "leak-canary",
        lambda run: "leakcanary" not in " ".join(run.sim.lines),
    ),
    case(
        "no app is offered that is not near",
        "default",
        lambda run: '"Telegram". Look for the icon' in run.feedback,
        first=[lambda sim: Launch(app="Telegram")],
    ),
    case(
        "ignored touches are laid to the maker's switch",
        "vivo",
        lambda run: "the model" not in run.outcome.message,
        ends="USB simulated click",
    ),
]


@pytest.mark.parametrize(("phone", "first", "settings", "holds", "ends"), BEHAVIOURS)
def test_the_coffee_task_on_each_behaviour(bare_rig, phone, first, settings, holds, ends):
    run = Coffee(bare_rig, sim := SimPhone(**phone), first, **settings)
    if ends:
        assert run.outcome.exit_code == 3 and ends in run.outcome.message
    else:
        assert run.outcome.ok, run.outcome.message
        assert sim.food.cart == {"Sea Salt Coffee": 1}
    assert holds(run)
    assert sim.clipboard == OWN_CLIPBOARD and OWN_CLIPBOARD not in run.overlays
    assert all(brightness(image_of(request)) > 20 for request in run.requests)
