import json
import os
import shutil
from datetime import date, datetime
from pathlib import Path

import pytest

from phone_agent.actions import Ask, Launch, Press, Tap, Type, Wait
from phone_agent.core.errors import BadInput
from phone_agent.flows.replay import pruning, recording, values
from phone_agent.flows.replay.recording import Move, Recording
from phone_agent.flows.replay.route import Route
from tests.replay.drawing import BOOKS, Page, shelf

SAMPLE = Path(__file__).parents[1] / "formats" / "recording-1"
LIST, FORM = shelf().scene(), Page("New note").text(20, 160, "Write here").scene()
EMMA = Page("About Emma").text(20, 300, "A novel").scene()
BACK = Press(key="back")


def tap(x, y):
    return Tap(point=LIST.to_grid((x, y)))


def moves(*pairs):
    return [Move(scene=scene, action=action) for scene, action in pairs]


def pruned(run, last, task="Borrow Walden"):
    kept = pruning.without_idle_moves(run, last, task, lambda app: "org.example.books")
    return [(move.action, move.tries) for move in pruning.without_detours(kept, task)]


BORROW = tap(310, 544)
BORROWED = shelf().text(200, 544, "1").scene()


def test_dead_taps_waits_and_detours_are_left_out():
    run = moves(
        (LIST, tap(200, 100)),
        (LIST, tap(50, 160)),
        (EMMA, Wait()),
        (EMMA, BACK),
        (LIST, BORROW),
        (LIST, BORROW),
    )
    assert pruned(run, BORROWED) == [(BORROW, 2)]


def test_a_tap_on_a_slow_page_is_not_dead():
    assert pruned(moves((LIST, BORROW), (LIST, Wait())), BORROWED) == [(BORROW, 1)]


def test_a_tap_that_gives_focus_is_not_dead():
    run = moves((FORM, tap(50, 160)), (FORM, Type(text="Hello")))
    assert len(pruned(run, LIST)) == 2


def test_a_visit_that_the_task_asked_for_is_no_detour():
    run = moves((LIST, tap(50, 160)), (EMMA, BACK), (LIST, BORROW))
    assert len(pruned(run, BORROWED, "Mark Moby Dick as seen, and borrow Walden")) == 3


def trace(task, *pairs, **known):
    origins = values.ValueTracer(task, known, "en", datetime(2031, 3, 9, 14, 5))
    return [move.action for move in origins.trace(moves(*pairs))], origins


def test_a_value_from_an_earlier_screen_is_read_again():
    letter = Page("Inbox").text(20, 160, "Your locker code is 4821.").scene()
    actions, origins = trace("Note the code", (letter, BACK), (FORM, Type(text="Code: 4821")))
    assert actions[1] == Type(text="Code: {{value}}")
    assert "Your locker code is ___." in origins.reads[letter]["value"]


@pytest.mark.parametrize(
    ("task", "typed", "later"),
    [
        ("Note today's date", "2031-03-09", "2031-12-31"),
        ("Note tomorrow's date", "March 10, 2031", "January 1, 2032"),
        ("记下明天的日期", "3月10日", "1月1日"),
    ],
)
def test_a_date_is_worked_out_again(task, typed, later):
    actions, origins = trace(task, (FORM, Type(text=typed)))
    assert actions == [Type(text="{{date}}")]
    assert values.spell(origins.days["date"], date(2031, 12, 31)) == later


@pytest.mark.parametrize(
    ("task", "action"),
    [
        ("Note next Friday's date", Type(text="2031-03-14")),
        ("Note the time", Type(text="14:05")),
        ("Note the sum of my fees", Type(text="41.50")),
        ("Copy the greeting", Type(text="Dear {{text}}")),
        ("Note what I say", Ask(question="What shall I write?")),
    ],
)
def test_what_cannot_be_repeated_is_left_to_the_model(task, action):
    actions, origins = trace(task, (LIST, BACK), (FORM, action))
    assert actions == [BACK]
    assert origins.hand_over


def test_what_the_task_gives_is_typed_as_given():
    pairs = (LIST, Type(text="Walden")), (FORM, Type(text="2031-03-09"))
    actions, origins = trace("Find {{book}}, note 2031-03-09", *pairs, book="Walden")
    assert actions == [Type(text="{{book}}"), Type(text="2031-03-09")]
    assert not origins.reads


@pytest.mark.parametrize(
    ("task", "message", "source"),
    [
        ("What is Emma?", "A novel", EMMA),
        ("Look up the kind of Emma", "It is a novel", EMMA),
        ("Find Emma and add it", "Added: a novel", None),
        ("Open the list", "Walden is there", None),
    ],
)
def test_only_a_question_has_an_answer(task, message, source):
    assert values.answer_scene(task, message, [EMMA, LIST]) is source


def borrowing(task, **known):
    run = moves((LIST, BORROW))
    return Recording(version=1, task=task, values=known, moves=run, last=BORROWED)


def test_a_parameter_changes_what_is_looked_for():
    route = Route(borrowing("Borrow {{book}}", book="Walden"), {"book": "middlemarch"})
    assert route.unusable() is None
    assert route.targets[0].find(LIST)[1] == pytest.approx(292, abs=3)


@pytest.mark.parametrize(("then", "now"), [("1", "2"), ("1.5", "15"), ("+2", "-2")])
def test_a_parameter_that_the_recording_cannot_honour_is_not_ignored(then, now):
    stored = borrowing("Borrow {{count}} of Walden", count=then)
    assert Route(stored, {"count": then}).unusable() is None
    assert "{{count}}" in Route(stored, {"count": now}).unusable()


def test_a_choice_by_order_holds_only_in_that_order():
    route, reordered = Route(borrowing("Borrow the first book"), {}), shelf(BOOKS[::-1]).scene()
    assert not list(route.differences(0, LIST, scrolled=False))
    assert list(route.differences(0, reordered, scrolled=False))


def test_a_switch_that_is_already_turned_is_not_touched():
    def page(on):
        return Page("Settings").switch(160, "Reminders", on).switch(220, "Sounds", True).scene()

    run = moves((page(True), tap(318, 160)))
    route = Route(Recording(version=1, task="No Reminders", moves=run, last=page(False)), {})
    assert not route.wrong_switch(0, page(True), 160, done=False)
    assert route.wrong_switch(0, page(False), 160, done=False)
    assert route.wrong_switch(0, page(True), 160, done=True)


def test_version_1_still_opens():
    stored = recording.load(SAMPLE)
    assert [move.action for move in stored.moves] == [Launch(app="Books"), BORROW]
    assert str(Route(stored, {}).targets[1]) == "'Borrow' by 'Walden'"


def test_saving_again_leaves_no_stale_picture(tmp_path):
    shutil.copytree(SAMPLE, tmp_path, dirs_exist_ok=True)
    (tmp_path / f"{0:032}.tmp").touch()  # from a save that was killed
    for file in tmp_path.iterdir():
        os.utime(file, (0, 0))
    recording.save(Recording(version=1, task="Look", moves=[], last=EMMA), tmp_path)
    assert len(list(tmp_path.iterdir())) == 2
    assert recording.load(tmp_path).last.picture == EMMA.picture


def test_a_file_as_git_checks_it_out_on_windows_reads_the_same(tmp_path):
    shutil.copytree(SAMPLE, tmp_path, dirs_exist_ok=True)
    file = tmp_path / recording.FILE
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert recording.load(tmp_path).last.lines == recording.load(SAMPLE).last.lines


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: data.update(version=2), "Upgrade phone-agent"),
        (lambda data: data.pop("last"), "last: Field required"),
        (lambda data: data["last"].update(picture="../secret.webp"), "last.picture"),
        (lambda data: data["last"].update(picture="000000000000.webp"), "missing or damaged"),
        (lambda data: data["last"]["lines"].append(f"0 0 {9**400} 5 #000000 #ffffff A"), "LEFT"),
        (lambda data: data["last"]["lines"].append("Walden"), "is not LEFT TOP"),
        (
            lambda data: data["moves"][0].update(action={"kind": "clear_state", "app": "x"}),
            "action",
        ),
        (lambda data: data["moves"][0].update(action={"kind": "finish"}), "action"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, spoil, cause):
    shutil.copytree(SAMPLE, tmp_path, dirs_exist_ok=True)
    file = tmp_path / recording.FILE
    spoil(data := json.loads(file.read_text(encoding="utf-8")))
    file.write_text(json.dumps(data), encoding="utf-8")
    with pytest.raises(BadInput, match=cause):
        recording.load(tmp_path)
