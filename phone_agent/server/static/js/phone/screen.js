// A phone's live screen, with each touch drawn where it lands.

import { expected, path, request, unreachable } from "../lib/api.js";
import { h, setText, svg } from "../lib/dom.js";
import { t } from "../lib/texts.js";
import { repeat, sleep } from "../lib/time.js";
import { activeOn } from "../store.js";

const PAUSE = 150;
const LONGER_PAUSE = { idle: 600, failed: 1500 };
const TOUCH_LASTS = 1600;

/** A place on the API's grid of 0 to 1000, as a share of the screen. */
export const percent = (place) => `${place / 10}%`;

export function liveScreen(phone, signal) {
  const image = h("img", { alt: t("screen"), draggable: "false" }); // a canvas shrinks text jaggedly
  const touches = svg("svg.touches", { "aria-hidden": "true" });
  const message = h("p.screen-message", t("screen.connecting"));
  const frame = h(".frame", image, message, touches);
  let [tag, inView] = [null, false];

  const screen = {
    element: h(".glass", frame),
    /** The picture's own box, in which others may put a layer. */
    frame,
    /** While this is set, the picture stands still. */
    frozen: false,
    refresh,
    drawTouch,
  };

  async function refresh() {
    const headers = tag ? { "If-None-Match": tag } : {};
    const response = await request(path`/api/phones/${phone}/screen`, { headers, signal });
    if (response.status !== 304) {
      const url = (image.src = URL.createObjectURL(await response.blob().catch(unreachable)));
      // Decoding fails only when a newer picture has taken this one's place.
      await image.decode().then(() => frame.style.setProperty("--shape", image.naturalWidth / image.naturalHeight), () => {});
      URL.revokeObjectURL(url);
      tag = response.headers.get("ETag");
    }
    message.hidden = true;
  }

  function drawTouch({ point, start = point, end }) {
    if (!start) return;
    const at = ([x, y]) => ({ cx: percent(x), cy: percent(y) });
    const mark = svg(
      "g.touch",
      end && svg("line", { x1: percent(start[0]), y1: percent(start[1]), x2: percent(end[0]), y2: percent(end[1]) }),
      svg("circle.halo", { ...at(end ?? start), r: 17 }),
      svg("circle.dot", { ...at(start), r: 5 }),
    );
    touches.append(mark);
    setTimeout(() => mark.remove(), TOUCH_LASTS);
  }

  const watcher = new IntersectionObserver((entries) => (inView = entries.at(-1).isIntersecting));
  watcher.observe(frame);
  signal.addEventListener("abort", () => watcher.disconnect());

  // Each request waits for the one before it, so a slow link gets fewer frames and no backlog.
  repeat(PAUSE, signal, async () => {
    if (!inView || document.hidden || screen.frozen) return;
    const error = await refresh().catch(expected);
    if (error) {
      setText(message, error.code ? error.message : t("screen.connecting"));
      message.hidden = false;
      await sleep(LONGER_PAUSE.failed, signal);
    } else if (!activeOn(phone)) {
      await sleep(LONGER_PAUSE.idle, signal);
    }
  });
  return screen;
}
