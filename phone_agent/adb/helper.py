"""uiautomator2's server, which reaches the clipboard and the focused field.

It is pushed, never installed. It listens on the phone's network without a login, so it runs only
while text is typed. uiautomator2's own client is not used: that installs a keyboard when a paste
fails, repeats calls, and has no working timeout.
"""

import json
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from importlib.metadata import distribution
from pathlib import Path

from pydantic import JsonValue

from phone_agent.adb import dumps
from phone_agent.adb.link import CutOff, Link
from phone_agent.adb.server import DEADLINE, LINK_ERRORS
from phone_agent.adb.ui_tree import UiTree
from phone_agent.language import tr

JAR, SCRATCH, PORT = "/data/local/tmp/u2.jar", "/data/local/tmp/u2", 9008
START = 10.0
FOCUSED: JsonValue = {
    "mask": 131072,
    "focused": True,
    "childOrSibling": [],
    "childOrSiblingSelector": [],
}


class HelperFailed(Exception):
    """The message never holds the text of a call."""


class Helper:
    """A client of the server on the phone, which it starts and stops."""

    def __init__(self, link: Link, tree: UiTree) -> None:
        self._link, self._tree = link, tree

    @contextmanager
    def running(self) -> Iterator[None]:
        """Run the server. It cannot start beside a UI dump, even one that has been given up."""
        with self._tree.lock, ExitStack() as stack:
            while True:
                try:
                    stack.enter_context(self._started())
                    break
                except HelperFailed:
                    if time.monotonic() > self._tree.may_run_until:
                        raise
                    time.sleep(0.5)
            yield

    @contextmanager
    def _started(self) -> Iterator[None]:
        """The server ends with its shell stream, so it does not outlive even a killed run."""
        if self._answers():  # the user's own, which is theirs to stop
            yield
            return
        jar = Path(str(distribution("uiautomator2").locate_file("uiautomator2/assets/u2.jar")))
        if self._link.retry(lambda: self._link.device.sync.stat(JAR).size) != jar.stat().st_size:
            self._link.push(jar, JAR)
        command = f"shell:CLASSPATH={JAR} app_process / com.wetest.uia2.Main -p {PORT}"
        with closing(self._link.retry(lambda: self._link.open(command))) as stream:
            stream.conn.settimeout(0.03)
            deadline, said = time.monotonic() + START, b""
            while not self._answers():
                try:
                    said += (more := stream.conn.recv(4096))
                    ended = not more or b"already registered" in said
                except OSError as error:
                    ended = not isinstance(error, TimeoutError)
                if ended or time.monotonic() > deadline:
                    if not self._link.answers():
                        raise CutOff
                    why = dumps.complaint(said.decode(errors="replace")) or tr("no answer")
                    raise HelperFailed(tr("the helper did not start ({why})", why=why))
            try:
                yield
            except CutOff:
                self._link.shell("echo")  # waits for the link: the phone may not know it dropped
                raise
            finally:
                stream.close()
                self._await_end()

    def call(self, method: str, *params: JsonValue, seconds: float = DEADLINE) -> JsonValue:
        request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        try:
            answer = json.loads(self._http("POST", "/jsonrpc/0", request, seconds))
        except (*LINK_ERRORS, HTTPException, ValueError) as error:
            if not self._link.answers():
                raise CutOff from error
            raise HelperFailed(tr("the helper did not answer {method}", method=method)) from error
        if "error" in answer:
            raise HelperFailed(tr("the phone refused {method}", method=method))
        result: JsonValue = answer.get("result")
        return result

    def _await_end(self) -> None:
        """A dying server would be taken for the user's own. One that will not die is told to."""
        deadline = time.monotonic() + 0.5
        while self._answers():
            if time.monotonic() > deadline:
                with suppress(*LINK_ERRORS, HTTPException):
                    self._http("GET", "/stop")
                return
            time.sleep(0.02)

    def _answers(self) -> bool:
        try:
            return self._http("GET", "/ping").strip() == b"pong"
        except (*LINK_ERRORS, HTTPException):
            return False

    def _http(
        self, verb: str, path: str, body: str | None = None, seconds: float = DEADLINE
    ) -> bytes:
        with closing(HTTPConnection("localhost", PORT)) as http:
            http.sock = self._link.open(f"tcp:{PORT}").conn
            http.sock.settimeout(seconds)
            http.request(verb, path, body, {"Content-Type": "application/json"})
            return http.getresponse().read()
