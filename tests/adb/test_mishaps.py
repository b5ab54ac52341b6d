"""Fields that act by themselves, and links that fail at the worst moment."""

import pytest

from phone_agent.actions import Launch, Type
from phone_agent.adb.doctor import check_touch
from phone_agent.adb.helper import JAR
from phone_agent.adb.stored import Undo
from phone_agent.core.errors import ActionUnsure, PhoneUnavailable


def on_text(field, react):
    """Have a field of the built-in phone react to what it holds."""
    insert = field.insert
    field.insert = lambda text: (insert(text), react())


@pytest.fixture
def login(connect):
    def make(**changes):
        sim, phone = connect(**changes)
        sim.food.go("login", focus="username")
        phone.look()
        return sim, phone, sim.food.fields["username"]

    return make


@pytest.mark.parametrize("then", ["is wrong", "opens a page", "moves the focus"])
def test_a_code_that_submits_itself_is_entered_once(login, then):
    sim, phone, field = login()
    food, tries = sim.food, []

    def submit():
        if len(field.text) == 6:
            tries.append(field.text)
            field.set("")
            food.login_failed = True
            if then != "is wrong":
                food.go(*["home"] if then == "opens a page" else ["search", "search"])

    on_text(field, submit)
    phone.act(Type(text="482913"))
    assert (tries, food.fields["search"].text) == (["482913"], "")


@pytest.mark.parametrize("lingers", [False, True])
def test_a_link_that_drops_in_a_paste_leaves_nothing_behind(login, lingers):
    sim, phone, field = login(helper_lingers=lingers, tree="hidden", android=12)
    sim.clipboard = "the user's own"
    on_text(field, lambda: sim.link.drop(0.5))
    with pytest.raises(ActionUnsure):
        phone.act(Type(text="茶"))
    assert (field.text, sim.clipboard, sim.helper_port) == ("茶", "the user's own", None)


def test_a_link_that_drops_as_the_helper_sets_a_field_does_not_end_the_run(login):
    sim, phone, field = login()
    field.set = lambda text: sim.link.drop(0.5)
    with pytest.raises(ActionUnsure):
        phone.act(Type(text="密码"), secret=True)


def test_text_left_on_an_empty_clipboard_is_not_taken_for_the_users(login, home):
    sim, phone, _ = login(tree="hidden", android=12)
    sim.clipboard = "密码"
    Undo(home, phone.identity).note(clipboard="", pasted=2)
    phone.act(Type(text="茶"))
    assert sim.clipboard == ""


class CutsOnce(dict):
    """Drops the link as the first value arrives."""

    def __init__(self, sim, values, keep):
        super().__init__(values)
        self.sim, self.keep = sim, keep

    def __setitem__(self, key, value):
        first = not self.sim.link.drops
        super().__setitem__(key, self.keep(value) if first else value)
        if first:
            self.sim.link.drop(0.2)


def test_a_cut_file_transfer_is_done_again(login):
    sim, phone, field = login()
    sim.files = CutsOnce(sim, {}, lambda data: data[:1000])
    phone.act(Type(text="茶"))
    assert field.text == "茶" and sim.link.drops and len(sim.files[JAR]) > 1000


def test_auto_rotate_is_put_back_after_a_cut_launch(connect):
    sim, phone = connect(lacks=("cmd",))
    sim.settings = CutsOnce(sim, sim.settings, str)
    with pytest.raises(ActionUnsure):
        phone.act(Launch(app="淘宝"))
    assert sim.settings["system/accelerometer_rotation"] == "0"


def test_doctor_names_a_link_that_drops(connect):
    sim, phone = connect()
    sim.reacting = lambda reacting=sim.reacting: sim.link.drop(0.1) or reacting()
    with pytest.raises(PhoneUnavailable, match="dropped"):
        check_touch(phone)
