"""What a recording learns from the words of its task: its choices and its credentials."""

import pytest

from phone_agent.flows.replay import intent
from phone_agent.flows.replay.credentials import Credentials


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
