from concurrent.futures import ThreadPoolExecutor

import pytest
from phone_agent.actions.handler import ActionHandler, do, parse_action

from phone_agent.actions import Finish
from phone_agent.agent import Agent
from phone_agent.config.settings import load_settings
from phone_agent.model import ModelClient, ModelConfig
from phone_agent.model.client import MessageBuilder
from phone_agent.model.dialects import DIALECTS
from phone_agent.sandbox import Sandbox, SimPhone, Solver, start_task
from phone_agent.sandbox.endpoint import Endpoint

pytestmark = pytest.mark.slow


@pytest.fixture
def phone(rig):
    return rig.phone


def execute(endpoint, task, **settings):
    settings = load_settings(base_url=endpoint.url, memory=False, **settings)
    return Agent(settings).execute(task)


def order_coffee(dialect):
    with Sandbox(SimPhone("instant", lang="en")) as box:
        task = start_task("coffee", box.phone)
        with Endpoint(Solver(task), dialect) as endpoint:
            # The gate is off: it would read the same screens again for each dialect.
            outcome = execute(
                endpoint, task.goal, dialect=dialect, adb_port=box.port, confirm="never"
            )
    assert outcome.ok, (dialect, outcome.message)
    assert outcome.usage_by_purpose["act"].calls == outcome.steps, dialect
    return box.phone.food.cart


def test_the_coffee_task_passes_in_each_dialect():
    with ThreadPoolExecutor(6) as pool:  # a run mostly waits for the screen to settle
        carts = dict(zip(DIALECTS, pool.map(order_coffee, DIALECTS), strict=True))
    assert carts == {dialect: {"Sea Salt Coffee": 1} for dialect in DIALECTS}


@pytest.mark.parametrize("reply", [Finish(message="It is closed", success=False), "All done!"])
def test_a_failure_or_nonsense_is_exit_1(phone, serve, reply):
    assert execute(serve(lambda body: reply), "Order tea").exit_code == 1
    assert not phone.touches


def test_a_loop_made_of_open_autoglms_parts(phone, serve):
    reply = '<think>Open it.</think><answer>do(action="Launch", app="Settings")</answer>'
    endpoint = serve([reply])
    client = ModelClient(ModelConfig(endpoint.url, temperature=0.5, extra_body={"seed": 1}))
    response = client.request([MessageBuilder.create_user_message("Hi")])
    assert (response.thinking, response.raw_content) == ("Open it.", reply)
    assert response.action == 'do(action="Launch", app="Settings")'
    assert (endpoint.requests[0]["temperature"], endpoint.requests[0]["seed"]) == (0.5, 1)

    handler = ActionHandler(confirmation_callback=lambda question: False)
    assert handler.execute(parse_action(response.action), 540, 1200).success
    assert phone.front is phone.settings_app
    refused = handler.execute(do(action="Tap", element=[500, 500], message="Pays"), 540, 1200)
    assert refused.should_finish and refused.message == "User cancelled sensitive operation"
    assert not handler.execute(do(action="Pinch"), 540, 1200).success
    assert handler.execute(parse_action('finish(message="ok")'), 540, 1200).should_finish
    assert not phone.touches
