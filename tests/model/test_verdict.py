import pytest

from phone_agent.actions import Finish, Tap
from phone_agent.model import verdict
from phone_agent.model.dialects import DIALECTS
from phone_agent.model.dialects.giving_up import finish
from phone_agent.model.reply import ModelReply
from phone_agent.sandbox.endpoint import Endpoint, Fault, text_of

SIZE = (1092, 2408)
SOLD_OUT = 'finish(message="该商品已售罄，无法加入购物车。")'
FAILURES = """任务失败：店铺已打烊
任务未完成，没有海盐咖啡。
抱歉，我无法完成这个操作。
很抱歉，没有找到这家店。
无法登录，需要验证码。
未能找到联系人小王。
搜索了三次都没有找到该商品，无法下单。
店铺已打烊，因此无法完成任务。
该应用没有安装，任务无法完成。
已经搜索了三次，但未能完成您的要求。
Task failed: the shop is closed.
FAILED: no such contact
I couldn't find the sea-salt coffee.
I was unable to log in.
Unable to open the app.
Sorry, I can't do that here.
The shop is closed, so I could not order.
I tried three searches but could not complete the task.
The task cannot be done: there is no such app.
下单失败，余额不足
登录失败：密码错误。
Login failed: wrong password
I did not manage to place the order.
The order could not be placed.
该商品已售罄，无法加入购物车。
已打开淘宝，但商品已售罄
任务已完成一半
任务已完成？
任务已完成。请您自行付款。
Done ❌
Not done.
The payment was declined.
결제가 거부되었습니다."""
SUCCESSES = """任务完成！已加入购物车。
已找到原因：支付失败是因为余额不足。
最新一条短信是“任务失败，请重试”。
已点好咖啡；蛋糕没有找到，无法加购。
没有找到未读消息。
无法接通的来电有 3 个。
失败的订单共 2 笔。
下载任务失败的记录已清除。
已发送消息：抱歉，我无法参加。
已告诉小王：我今天无法完成任务。
The last message reads "Task failed: disk full".
Failed payments: 3
There are no unread messages.
I couldn't find any unread messages.
Sent the reply 'Sorry, I can't come'.
Told Li that I cannot complete the task today.
Added the coffee. The cake was sold out.
支付失败的订单有3个
发送失败，重试后已发送成功
Payment failed at first, but it went through
No new messages"""


def is_yes(text, dialect="autoglm", last_words="It is sold out."):
    return verdict.is_yes(ModelReply(text), DIALECTS[dialect], SIZE, last_words)


def test_any_words_but_a_bare_success_leave_doubt():
    assert [words for words in FAILURES.splitlines() if verdict.says_done(words)] == []
    for words in SUCCESSES.splitlines():  # these are the model's to judge, and not ours
        assert finish(words).success and not verdict.has_status(finish(words)), words
        assert not verdict.says_done(words), words
    for words in ("任务已完成", "任务完成！", "已完成。", "Done.", "Task completed successfully!"):
        assert verdict.says_done(words), words


def test_only_a_clear_yes_is_one():
    yes = ["YES", "是的，没有新消息。", "Yes. It is in the cart.", "任务已完成", "**Yes**"]
    no = ["NO", "否", "", "Yes, but it is sold out", "是的，但未付款", "Yes?", "Yes and no"]
    no += ["YES/NO", "Yes, the task is incomplete", "Yes, the payment was declined."]
    no += ["是的，任务还没有做完"]
    no += ["Yesterday's", "是否完成", "It is sold out.", "任务完成！商品已售罄。", "Yes, partly."]
    for name, dialect in DIALECTS.items():
        for words in yes + no:
            written = dialect.write(Finish(message=words), "", SIZE)
            if words and name != "tools" and "success" not in written:
                assert is_yes(written, name) == (words in yes), (name, words)
            assert is_yes(words, name) == (words in yes), (name, words)
        assert not is_yes(dialect.write(Tap(point=(5, 5)), "Yes", SIZE), name)
        assert not is_yes(dialect.write(Finish(message="Yes", success=False), "", SIZE), name)
    assert not is_yes("<think>Yes</think>")
    assert not is_yes("Yes, it is sold out.", last_words="Yes, it is sold out.")


@pytest.mark.parametrize(
    ("replies", "code", "grounds"),
    [
        (['finish(message="任务已完成")'], 0, ["words"]),
        (['finish(message="No new messages")', 'finish(message="YES")'], 0, ["question"]),
        ([SOLD_OUT, 'finish(message="NO")'], 1, []),
        ([SOLD_OUT, SOLD_OUT], 1, []),
        ([SOLD_OUT, 'do(action="Tap", element=[500,500])'], 1, []),
        ([SOLD_OUT, Fault(401)], 3, []),
        (['<think>It is sold out.</think>finish(message="")', "No"], 1, []),
    ],
)
def test_doubtful_words_get_one_closed_question(rig, replies, code, grounds):
    model = rig.model(replies)
    outcome = rig.agent(memory=False).execute("Do it")
    assert (outcome.exit_code, outcome.established_by) == (code, grounds)
    assert len(model.requests) == len(replies) and not rig.phone.touches
    if len(replies) == 2:
        assert 'finish(message="YES")' in text_of(model.requests[1], -1)
    if code == 1 and replies[0] == SOLD_OUT:
        assert outcome.message == "该商品已售罄，无法加入购物车。"


def test_a_status_needs_no_question(rig):
    model = rig.model([Finish(message="No new messages")])
    outcome = rig.agent(memory=False, model="gpt-4o").execute("Any news?")
    assert (outcome.established_by, len(model.requests)) == (["status"], 1)


@pytest.mark.parametrize(
    ("settings", "done", "grounds"),
    [({}, True, ["words", "screen"]), ({}, False, []), ({"verify": False}, False, ["words"])],
)
def test_a_general_model_checks_the_last_screen_by_default(rig, settings, done, grounds):
    rig.model([Finish(message="Done.")])
    general = rig.keep(Endpoint([{"done": done, "reason": "So it looks."}]))
    rig.set(general_model="gpt-4o", general_base_url=general.url, **settings)
    outcome = rig.agent(memory=False).execute("Do it")
    assert (outcome.ok, outcome.established_by) == (bool(grounds), grounds)


def test_a_replay_stays_free_unless_the_check_was_asked_for(rig, tmp_path):
    flow = tmp_path / "a.flow.yaml"
    rig.model([Finish(message="Done.")])
    assert rig.agent(memory=False).execute("Do nothing", save=flow).ok
    general = rig.keep(Endpoint([{"done": True}]))
    rig.set(general_model="gpt-4o", general_base_url=general.url, memory=False)
    outcome = rig.agent().replay(flow)
    assert (outcome.established_by, outcome.usage.calls) == (["recording", "flow"], 0)
    assert "screen" in rig.agent(verify=True).replay(flow).established_by
