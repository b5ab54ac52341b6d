// Outlines the controls of a still screen. Choosing one gives the step of a flow that taps it.

import { get, path } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { facts, t } from "../lib/texts.js";
import { button, copyable, loaded, loading } from "../lib/widgets.js";
import { percent } from "./screen.js";

export function inspector(phone, screen, signal) {
  const layer = h(".layer.controls", { role: "group", "aria-label": t("inspect.controls") });
  const chosen = h(".stack", { "aria-live": "polite" });

  async function read() {
    screen.frozen = true;
    fill(layer);
    const { elements } = await get(path`/api/phones/${phone}/controls`);
    await screen.refresh();
    return elements;
  }

  function outline(control) {
    const [left, top, right, bottom] = control.box;
    const element = h("button", { type: "button", "aria-label": control.text || control.id || control.step, onclick });
    Object.assign(element.style, {
      left: percent(left),
      top: percent(top),
      width: percent(right - left),
      height: percent(bottom - top),
      zIndex: 1_000_000 - (right - left) * (bottom - top), // a click takes the smallest one
    });
    function onclick() {
      for (const other of layer.children) other.ariaCurrent = other === element ? "true" : null;
      fill(chosen, copyable(control.step), h("p.hint", facts(control.text, control.id, ...control.state)));
    }
    return element;
  }

  const load = loaded(chosen, read, (controls) => {
    fill(layer, controls.map(outline));
    return h("p.hint", t("inspect.how", { count: controls.length }));
  });
  function readAgain() {
    fill(chosen, loading());
    return load();
  }

  screen.frame.append(layer);
  signal.addEventListener("abort", () => {
    layer.remove();
    screen.frozen = false;
  });
  const again = button(t("inspect.again"), readAgain, { look: "small plain", picture: "again" });
  return h(".inspector.stack", h(".row", h("h3.grow", t("inspect.title")), again), chosen);
}
