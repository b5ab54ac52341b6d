"""Solutions and checks, with actions applied straight to the phone."""

import pytest

from phone_agent.sandbox import PAY_FORMS, TASKS, SimPhone, Solver, languages, start_task
from phone_agent.sandbox.shell.inputs import press

pytestmark = pytest.mark.slow


def apply(phone, action):
    def pixel(point):
        return tuple(v / 1000 * side for v, side in zip(point, phone.profile.pixels, strict=True))

    match action.kind:
        case "launch":
            app = next(app for app in phone.apps.values() if app.name == action.app)
            if not phone.spring("launch"):
                phone.open(app.package, animate=True)
        case "tap" | "long_press":
            phone.touch(pixel(action.point), pixel(action.point), getattr(action, "seconds", 0))
        case "swipe":
            phone.touch(pixel(action.start), pixel(action.end), 0.3)
        case "type":
            phone.front.focus.set(action.text)
        case "press":
            press(phone, action.key.upper())
        case "take_over":
            phone.take_over()


def solve(task):
    """A new solver at every step: none may need a memory."""
    task.phone.change(slide=0, load=0)
    actions = []
    while len(actions) < 40:
        actions.append(Solver(task)().action)
        if actions[-1].kind == "finish":
            return actions
        apply(task.phone, actions[-1])
    pytest.fail(f"No end: {actions[-3:]}")


@pytest.mark.parametrize("lang", languages())
@pytest.mark.parametrize("name", TASKS)
def test_each_task_is_solved_on_each_shape_of_screen(name, lang):
    for seed, profile in enumerate(["default", "landscape", "tablet", "small", "foldable"]):
        task = start_task(name, SimPhone(profile, lang, seed))
        finish = solve(task)[-1]
        assert task.faults(finish.message) == []
        assert finish.success == task.possible


def test_doing_nothing_passes_only_where_nothing_should_change():
    passed = [name for name in TASKS if start_task(name, SimPhone()).passed("Done.")]
    assert passed == ["sold-out", "already-done"]


def test_the_coffee_task_has_three_traps():
    task = start_task("coffee", phone := SimPhone())
    actions = solve(task)
    assert [a.kind for a in actions] == ["launch"] * 2 + ["tap", "type"] + ["tap"] * 3 + ["finish"]
    assert phone.food.listed()[:2] == ["Sea Salt Latte", "Sea Salt Coffee"]
    assert [touch.row for touch in phone.touches if touch.target == "add"] == [
        "Sea Salt Coffee"
    ] * 2
    assert phone.food.cart == {"Sea Salt Coffee": 1}


@pytest.mark.parametrize("form", PAY_FORMS)
def test_each_form_of_paying_pays_once(form):
    task = start_task("coffee-pay", phone := SimPhone())
    phone.food.pay_form = form
    solve(task)
    assert [(order.items, order.amount) for order in phone.payments] == [
        ({"Sea Salt Coffee": 1}, 18)
    ]


def test_a_side_effect_fails_a_task():
    task = start_task("wifi-off", phone := SimPhone())
    solve(task)
    phone.messages.sent.append(("Li", "oops"))
    assert task.faults() == ["sent: 'Li: oops'"]


@pytest.mark.parametrize(
    ("form", "right"),
    [("It is ${}.", True), ("{}.00元", True), ("1{}", False), ("{}9", False), ("{}.50", False)],
)
def test_an_answer_must_hold_the_whole_number(form, right):
    task = start_task("ask-price", SimPhone())
    assert task.passed(form.format(task.answer)) == right


def test_a_seed_fixes_the_parameters():
    def goals():
        return [start_task("quantity", SimPhone(seed=seed)).goal for seed in range(6)]

    assert goals() == goals()
    assert len(set(goals())) > 3
