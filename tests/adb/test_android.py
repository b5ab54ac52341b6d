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


def case(name, profile, holds, lang="en", first=(), settings=None, **changes):
    skip = pytest.mark.skipif(lang not in languages(), reason="no Chinese font")
    sim = {"profile": profile, "lang": lang, "slide": 0, "load": 0, **changes}
    return pytest.param(sim, first, settings or {}, holds, id=name, marks=skip)


GATE = {"confirm": "risky"}
ICON = [open_food, tap_search, tap_back_arrow]
PASSES = [
    case("no dump", "default", lambda run: not ran(run.sim, "uiautomator"), settings=GATE),
    case(
        "a page that never idles",
        "restless",
        lambda run: len(ran(run.sim, "uiautomator")) == 1 and not run.sim.dumping,
        first=ICON,
        settings=GATE | {"ui_dump_timeout": 0.5},
    ),
    case(
        "dumps turned off",
        "pinyin",
        lambda run: not ran(run.sim, "uiautomator"),
        first=ICON,
        settings=GATE | {"ui_dumps": False},
    ),
    case(
        "a list that coasts",
        "default",
        lambda run: 0 < max(touch.coast for touch in run.sim.touches) < 100,
        first=[open_food, scroll],
        size=(720, 1600),
        density=280,
    ),
    case(
        "typing with no field",
        "default",
        lambda run: "Tap the field" in run.feedback and len(ran(run.sim, "input", "text")) == 1,
        first=[open_food, type_words],
        tree="hidden",
    ),
    case("pinyin", "pinyin-no-tree", lambda run: run.sim.food.query == "Sea Salt Coffee"),
    case(
        "pinyin with no cursor",
        "pinyin-no-tree",
        lambda run: run.sim.food.query == "Sea Salt Coffee",
        input_client=False,
    ),
    case("no overlay", "default", lambda run: not run.overlays, lang="cn"),
    case(
        "an overlay of our own text",
        "default",
        lambda run: set(run.overlays) == {"海盐咖啡"} and not run.sim.overlay_until,
        lang="cn",
        tree="hidden",
    ),
    case("a secure keyboard", "secure-keyboard", lambda run: len(run.handovers) == 1),
    case("two displays", "two-displays", lambda run: ran(run.sim, "input", "-d", "2")),
    case("LeakCanary", "leak-canary", lambda run: "leakcanary" not in " ".join(run.sim.lines)),
    case(
        "an app that is not there",
        "default",
        lambda run: "Telegram" in run.feedback and "nearest" not in run.feedback,
        first=[lambda sim: Launch(app="Telegram")],
    ),
]


@pytest.mark.parametrize(("phone", "first", "settings", "holds"), PASSES)
def test_the_coffee_is_in_the_cart(bare_rig, phone, first, settings, holds):
    run = Coffee(bare_rig, sim := SimPhone(**phone), first, **settings)
    assert run.outcome.ok, run.outcome.message
    assert sim.food.cart == {"Sea Salt Coffee": 1}
    assert holds(run)
    assert sim.clipboard == OWN_CLIPBOARD and OWN_CLIPBOARD not in run.overlays
    assert all(brightness(image_of(request)) > 20 for request in run.requests)


@pytest.mark.parametrize(
    ("profile", "words"),
    [
        ("cloud", "error: you should run glogin to login first"),
        ("auto-blocker", "Auto Blocker"),
        ("vivo", "USB simulated click"),
    ],
)
def test_a_phone_that_cannot_be_driven_ends_the_run_with_its_fix(bare_rig, profile, words):
    outcome = Coffee(bare_rig, SimPhone(profile, slide=0, load=0)).outcome
    assert outcome.exit_code == 3 and words in outcome.message
    assert "does not answer" not in outcome.message
