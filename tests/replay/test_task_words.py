"""What a recording learns from the words of its task: its choices, credentials and question."""

import pytest

from phone_agent.actions import Tap, Type
from phone_agent.flows.replay import intent, values
from phone_agent.flows.replay.credentials import Credentials
from phone_agent.flows.replay.recording import Move
from tests.replay.drawing import Page, shelf


@pytest.mark.parametrize(
    "choice",
    [
        *("least expensive", "largest", "oldest", "fastest", "top-rated", "lower price"),
        *("删除最大的文件", "最早的航班", "最后一条", "最划算", "更便宜的那个"),
    ],
)
def test_any_superlative_is_a_choice(choice):
    assert intent.weighs(f"Take {choice}")


@pytest.mark.parametrize(
    "task",
    ["Accept the request", "Open Pinterest", "Run a speed test", "音量调到最大", "最后回到桌面"],
)
def test_words_that_only_look_like_one_are_not(task):
    assert not intent.weighs(task)


@pytest.mark.parametrize(
    ("task", "kept", "names"),
    [
        ("密码是 1 2 3 4 5 6", "密码是 {{secret:PIN}}", {"PIN": "123456"}),
        ("支付密码：１２３４５６", "支付密码：{{secret:PIN}}", {"PIN": "123456"}),
        ("Pay by 4242 4242 4242 4242", "Pay by {{secret:CARD}}", {"CARD": "4242" * 4}),
        ("卡号6222021234567890", "卡号{{secret:CARD}}", {"CARD": "6222021234567890"}),
        ("查询订单2024123456789012345", "查询订单2024123456789012345", {}),
    ],
)
def test_a_credential_is_found_however_it_is_written_and_an_order_is_none(task, kept, names):
    found = Credentials(task)
    assert (found.text(task), found.names) == (kept, names)
    for name, value in names.items():
        assert found.text(value) == f"{{{{secret:{name}}}}}"


@pytest.mark.parametrize(
    ("task", "asks"),
    [
        *[(task, True) for task in ("《瓦尔登湖》是谁写的", "Where is my book", "我的书名")],
        *[(task, True) for task in ("The title on my shelf", "Quel est mon livre")],
        *[(task, False) for task in ("Open the shelf", "打开书架", "Add a book")],
    ],
)
def test_a_task_whose_reply_quotes_the_screen_is_a_question_unless_it_plainly_acts(task, asks):
    scene = shelf().scene()
    assert (values.answer_scene(task, "It is Walden.", [scene]) is scene) == asks


def test_a_tapped_pin_becomes_a_secret_though_its_dots_are_read_as_keys():
    def pad(dots):
        page = Page("Enter your PIN")
        places = {
            key: (60 + 120 * (n % 3), 560 + 60 * (n // 3)) for n, key in enumerate("123456789")
        }
        for key, place in [*places.items(), *(("8", (60 + 50 * n, 480)) for n in range(dots))]:
            page.text(*place, key)
        return page.scene(), places

    moves = []
    for dots, key in enumerate("9753"):
        scene, places = pad(dots)
        moves.append(Move(action=Tap(point=scene.to_grid(places[key])), scene=scene))
    [move] = Credentials("Pay; my PIN is 9753").moves(moves)
    assert move.action == Type(text="{{secret:PIN}}")
