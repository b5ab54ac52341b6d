"""A script that knows nothing but Open-AutoGLM's Python interface. Its argument is a base URL."""

import base64
import dataclasses
import sys

from phone_agent.actions.handler import parse_action

from phone_agent import PhoneAgent, adb, config
from phone_agent.actions import ActionHandler, ActionResult
from phone_agent.agent import AgentConfig
from phone_agent.model import ModelClient, ModelConfig
from phone_agent.model.client import MessageBuilder

connection = adb.ADBConnection("adb")
(device,) = connection.list_devices()
assert adb.list_devices() == [device] == [connection.get_device_info(device.device_id)]
assert (device.status, device.connection_type) == ("device", adb.ConnectionType("usb"))
assert connection.is_connected(device.device_id)

assert adb.launch_app("美团", device.device_id, 0) and not adb.launch_app("No such app")
assert adb.get_current_app(device.device_id) == "美团"
shot = adb.get_screenshot(device.device_id, 10)
assert base64.b64decode(shot.base64_data).startswith(b"\x89PNG") and not shot.is_sensitive
adb.tap(1, shot.height // 2, delay=0)
adb.double_tap(1, shot.height // 2, device.device_id, 0)
adb.long_press(1, shot.height // 2, 10, delay=0)
adb.swipe(1, shot.height // 2, 1, shot.height // 3, 10, delay=0)
adb.back(delay=0)
adb.home(delay=0)
assert adb.get_current_app() == "System Home"

model_config = ModelConfig(sys.argv[1], "EMPTY", "autoglm-phone-9b", 3000, 0.0, 0.85, 0.2, {}, "cn")
assert dataclasses.replace(ModelConfig(), base_url=sys.argv[1]) == model_config
reply = ModelClient(model_config).request(
    [
        MessageBuilder.create_system_message(config.get_system_prompt()),
        MessageBuilder.create_user_message("打开设置", shot.base64_data),
    ]
)
assert reply.thinking and reply.action in reply.raw_content
done = ActionHandler().execute(parse_action(reply.action), shot.width, shot.height)
assert isinstance(done, ActionResult) and done.success and not done.should_finish

agent = PhoneAgent(model_config, AgentConfig(5, device.device_id, "cn", None, False))
print(config.get_message("result", "en"), agent.run("打开设置"), agent.step_count)

ok, message = connection.enable_tcpip(5555, device.device_id)
assert ok, message
address = connection.get_device_ip(device.device_id)
assert adb.quick_connect(address)[0] and connection.is_connected(f"{address}:5555")
assert connection.disconnect(f"{address}:5555")[0]
