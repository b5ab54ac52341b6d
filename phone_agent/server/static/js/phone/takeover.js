// Lets a person use the phone through its live screen. What they type is kept nowhere.

import { expected, path, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { VERBATIM } from "../lib/forms.js";
import { named, t } from "../lib/texts.js";
import { button, toast } from "../lib/widgets.js";
import { state } from "../store.js";
import { percent } from "./screen.js";

const TAP_SLOP = 8; // pixels
const LONG_PRESS = 550;
const WHEEL_PAUSE = 700;
const ARROWS = { ArrowLeft: [-40, 0], ArrowRight: [40, 0], ArrowUp: [0, -20], ArrowDown: [0, 20] };
const PHONE_KEYS = ["back", "home", "recents", "enter"];

const onGrid = (place) => Math.round(Math.min(Math.max(place, 0), 999));
const scroll = (down) => ({ kind: "swipe", start: [500, down ? 700 : 300], end: [500, down ? 300 : 700] });

/** Makes the screen take touches and keys. Gives the controls for the card, and `settled()`. */
export function takeoverControls(question, screen, signal) {
  const { send, settled } = sender(question, screen);
  const cursor = h("span.cursor", { hidden: true });
  const layer = h(".layer.touchable", { tabindex: 0, role: "application", "aria-label": t("takeover.keys") }, cursor);
  takePointer(layer, cursor, send);
  takeKeys(layer, cursor, send);
  screen.frame.append(layer);
  signal.addEventListener("abort", () => layer.remove());

  // Not in a form, and not of the type `password`: a browser would offer to save it.
  const text = h("input.grow.masked", { ...VERBATIM, placeholder: t("takeover.text"), "aria-label": t("takeover.text") });
  const fillIn = button(t("takeover.type"), () => {
    send({ kind: "type", text: text.value });
    text.value = "";
  });
  text.addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && fillIn.click());
  const reveal = button(t("takeover.show"), () => {
    reveal.ariaPressed = String(!text.classList.toggle("masked"));
  }, { look: "plain bare", picture: "eye", "aria-pressed": "false" });
  const keys = PHONE_KEYS.map((key) =>
    button(named("key", key), () => send({ kind: "press", key }), { look: "small", picture: key }),
  );

  const element = h(
    ".stack.takeover",
    h("p.hint", t("takeover.how")),
    state.console.sandbox && h("p.hint", t("takeover.account")),
    h(".row.unbroken", text, reveal, fillIn),
    h(".row", keys),
  );
  return { element, settled };
}

/** Sends inputs one at a time, in order. Letters that pile up go as one. */
function sender(question, screen) {
  const waiting = [];
  let sending = Promise.resolve();

  async function sendNext() {
    if (!waiting.length) return;
    await post(path`/api/questions/${question.id}/input`, waiting.shift()).catch((error) => {
      waiting.length = 0; // the rest was meant for a screen that has not come
      toast("bad", expected(error).message);
    });
  }

  function send(input) {
    screen.drawTouch(input);
    const last = waiting.at(-1);
    if (input.kind === "append" && last?.kind === "append") {
      last.text += input.text;
    } else {
      waiting.push(input);
      sending = sending.then(sendNext);
    }
  }
  return { send, settled: () => sending };
}

function takePointer(layer, cursor, send) {
  let [down, wheeledAt] = [null, -Infinity];

  function placeOf(event) {
    const box = layer.getBoundingClientRect();
    const [x, y] = [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
    return [onGrid(1000 * x), onGrid(1000 * y)];
  }

  layer.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    down = event;
    cursor.hidden = true;
    layer.setPointerCapture(event.pointerId);
  });
  layer.addEventListener("pointerup", (up) => {
    if (up.pointerId !== down?.pointerId) return;
    const moved = Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) > TAP_SLOP;
    const held = up.timeStamp - down.timeStamp > LONG_PRESS;
    if (moved) send({ kind: "swipe", start: placeOf(down), end: placeOf(up) });
    else send({ kind: held ? "long_press" : "tap", point: placeOf(down) });
    down = null;
  });
  layer.addEventListener("contextmenu", (event) => event.preventDefault());
  layer.addEventListener("wheel", (event) => {
    event.preventDefault();
    if (!event.deltaY || event.timeStamp - wheeledAt < WHEEL_PAUSE) return;
    wheeledAt = event.timeStamp;
    send(scroll(event.deltaY > 0));
  });
}

/** The arrows move a cursor, and Enter taps under it. With no cursor shown, Enter is the phone's. */
function takeKeys(layer, cursor, send) {
  let point = [500, 500];

  function inputFor(key) {
    if (key === "Enter") return cursor.hidden ? { kind: "press", key: "enter" } : { kind: "tap", point };
    if (key === "Backspace") return { kind: "erase", count: 1 };
    if (key === "PageDown" || key === "PageUp") return scroll(key === "PageDown");
    return [...key].length === 1 ? { kind: "append", text: key } : null;
  }

  layer.addEventListener("keydown", (event) => {
    if (event.metaKey || (event.ctrlKey && !event.altKey)) return; // AltGr is Ctrl with Alt
    const [move, input] = [ARROWS[event.key], inputFor(event.key)];
    if (!move && !input) return;
    event.preventDefault();
    if (move) {
      point = point.map((place, axis) => onGrid(place + move[axis]));
      [cursor.style.left, cursor.style.top] = point.map(percent);
      cursor.hidden = false;
    } else if (!(event.repeat && event.key === "Enter")) {
      cursor.hidden ||= input.kind === "append";
      send(input);
    }
  });
  layer.addEventListener("paste", (event) => {
    send({ kind: "append", text: event.clipboardData.getData("text") });
  });
}
