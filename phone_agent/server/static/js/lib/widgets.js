// The small parts that every view is made of.

import { expected, request, unreachable } from "./api.js";
import { fill, h, newId } from "./dom.js";
import { icon } from "./icons.js";
import { t } from "./texts.js";

const TONE_ICONS = { good: "tick", bad: "alert", warn: "alert", busy: "info", quiet: "info" };

/**
 * A button that is busy until its action ends, and shows a refusal by the server.
 * `look` is its classes. A `bare` one shows only its icon.
 */
export function button(label, action, { look = "", picture, ...attributes } = {}) {
  const bare = look.includes("bare");
  const element = h(
    "button",
    { type: "button", class: `button ${look}`, title: bare && label, "aria-label": bare && label, ...attributes },
    picture && icon(picture),
    !bare && label,
  );
  element.addEventListener("click", (event) => {
    whileBusy(element, () => action(event)).catch((error) => toast("bad", expected(error).message));
  });
  return element;
}

/** Runs an action unless the control is busy or off. It is not `disabled`, which drops the focus. */
export async function whileBusy(control, action) {
  if (control.matches('[aria-busy="true"], [aria-disabled="true"]')) return;
  control.setAttribute("aria-busy", "true");
  try {
    await action();
  } finally {
    control.removeAttribute("aria-busy");
  }
}

export function link(label, href, { look = "", picture } = {}) {
  return h("a", { class: `button ${look}`, href }, picture && icon(picture), label);
}

export const badge = (tone, text) => h(`span.badge.${tone}`, text);

export function note(tone, text, ...more) {
  return h(`.note.${tone}`, icon(TONE_ICONS[tone]), h("p.grow.verbatim", text), more);
}

export function toast(tone, text) {
  const element = note(tone, text);
  fill(document.getElementById("toasts"), element);
  setTimeout(() => element.remove(), tone === "bad" ? 9000 : 3500);
}

/** Tells a screen reader of something that the eye would notice. */
export function announce(text) {
  document.getElementById("announcer").textContent = text;
}

export function empty(picture, title, text, ...actions) {
  return h(".empty", icon(picture), h("h2", title), h("p.verbatim", text), h(".row", actions));
}

export function loading() {
  return h(".loading", { role: "status" }, h("span.unseen", t("loading")), h("i"), h("i"), h("i"));
}

/** What failed for want of a connection is tried again when that is back. */
export function failure(error, retry) {
  const element = empty("alert", t("error.title"), error.message, button(t("retry"), retry, { picture: "again" }));
  element.classList.add("bad");
  element.setAttribute("role", "alert");
  if (error.code === 0) addEventListener("reconnected", () => element.isConnected && retry(), { once: true });
  return element;
}

/**
 * Fills `parent` with what `draw` makes of some data, with a placeholder until it comes and the
 * error if it does not. Returns a function that fetches and draws it again.
 */
export function loaded(parent, fetchData, draw) {
  let latest = 0;
  async function load() {
    const mine = ++latest;
    const content = await fetchData().then(draw, (error) => failure(expected(error), load));
    if (mine === latest) fill(parent, content);
  }
  fill(parent, loading());
  load();
  return load;
}

/** A view with its heading, a line that says what it is for, and any controls beside them. */
export function view(title, lead, controls, ...content) {
  return h(".view.stack", h("header", h(".grow", h("h1", title), h("p", lead)), controls), content);
}

export function section(title, ...content) {
  const id = newId();
  return h("section.stack", { "aria-labelledby": id }, h("h2", { id }, title), content);
}

/** One line of a list: a name, a line of facts under it, and controls. */
export function listRow(name, details, ...controls) {
  const title = typeof name === "string" ? h("p.name", name) : name;
  return h("li", h(".grow", title, h("p.hint.verbatim", details)), h(".row", controls));
}

/** An image from the API, whose token an `<img src>` cannot send. A failed one shows its `alt`. */
export function picture(url, alt) {
  const image = h("img", { alt, "aria-busy": "true" });
  const settle = () => image.removeAttribute("aria-busy");
  image.addEventListener("load", settle);
  request(url)
    .then((response) => response.blob().catch(unreachable))
    .then((blob) => {
      const reader = new FileReader(); // unlike an object URL, a data URL is freed with its image
      reader.onload = () => (image.src = reader.result);
      reader.readAsDataURL(blob);
    }, (error) => expected(error) && settle());
  return image;
}

/** Text to be copied, such as a step or a service entry. */
export function copyable(text) {
  const block = h("pre.grow", { tabindex: 0 }, text);
  async function copy() {
    getSelection().selectAllChildren(block);
    // Browsers keep the clipboard from a page that is on plain HTTP and not on loopback.
    if (!navigator.clipboard) return toast("busy", t("copy.selected"));
    await navigator.clipboard.writeText(text);
    toast("good", t("copy.done"));
  }
  return h(".copyable", block, button(t("copy"), copy, { look: "plain bare", picture: "copy" }));
}
