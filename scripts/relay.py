"""Be the model yourself: an OpenAI-compatible server that hands each request over as files.

Request 7 appears as FOLDER/007.txt, with its newest image as 007.png. Write the model's reply
to 007.reply. Give phone-agent the address that this prints as its --base-url, and set
PHONE_AGENT_MODEL_TIMEOUT to as many seconds as you want to think.
"""

import argparse
import base64
import io
import itertools
import json
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from PIL import Image


def write_request(request: dict[str, Any], stem: Path) -> None:
    """The text file comes last, so that whoever waits for it finds the image whole."""
    lines, image = [], None
    for message in request["messages"]:
        lines.append(f"===== {message['role']} =====")
        content = message.get("content") or ""
        for part in [{"text": content}] if isinstance(content, str) else content:
            lines.append(part.get("text", "[image]"))
            image = part.get("image_url", {}).get("url", image)
    if tools := request.get("tools"):
        lines += ["===== tools =====", *(json.dumps(tool, ensure_ascii=False) for tool in tools)]
    if image:
        picture = Image.open(io.BytesIO(base64.b64decode(image.partition(",")[2])))
        picture.save(stem.with_suffix(".png"), compress_level=1)
    stem.with_suffix(".txt").write_text("\n".join(lines) + "\n", encoding="utf-8")


def wait_for_reply(path: Path) -> str:
    while not (path.exists() and path.stat().st_size):
        time.sleep(0.2)
    return path.read_text(encoding="utf-8-sig").strip()


def serve(folder: Path, port: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    taken = [int(path.stem) for path in folder.iterdir() if path.stem.isdecimal()]
    numbers = itertools.count(max(taken, default=0) + 1)

    class Relay(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.answer(json.dumps({"object": "list", "data": [{"id": "relay"}]}))

        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            stem = folder / f"{next(numbers):03}"
            write_request(request, stem)
            print(f"Waiting for {stem}.reply", flush=True)
            message = {"role": "assistant", "content": wait_for_reply(stem.with_suffix(".reply"))}
            streamed = request.get("stream")
            choice = {
                "index": 0,
                "finish_reason": "stop",
                "delta" if streamed else "message": message,
            }
            body = json.dumps({"id": stem.name, "model": request["model"], "choices": [choice]})
            if streamed:
                self.answer(f"data: {body}\n\ndata: [DONE]\n\n", "text/event-stream")
            else:
                self.answer(body)

        def answer(self, body: str, kind: str = "application/json") -> None:
            with suppress(ConnectionError):  # the run has stopped waiting
                self.send_response(200)
                self.send_header("Content-Type", kind)
                self.end_headers()
                self.wfile.write(body.encode())

    with ThreadingHTTPServer(("127.0.0.1", port), Relay) as server:
        print(f"http://127.0.0.1:{server.server_port}/v1", flush=True)
        server.serve_forever()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="for requests and replies")
    parser.add_argument(
        "port", type=int, nargs="?", default=0, metavar="PORT", help="on loopback (any free one)"
    )
    arguments = parser.parse_args()
    try:
        serve(arguments.folder, arguments.port)
    except (OSError, OverflowError) as error:
        parser.error(f"cannot serve {arguments.folder} on port {arguments.port}: {error}")
    except KeyboardInterrupt:
        pass


if __name__ == "__main__":
    main()
