// Forms, their fields, and dialogs.

import { expected } from "./api.js";
import { fill, h, newId } from "./dom.js";
import { t } from "./texts.js";
import { button, note, whileBusy } from "./widgets.js";

/** Attributes for a field that the browser must neither correct nor remember. */
export const VERBATIM = { autocomplete: "off", autocapitalize: "off", autocorrect: "off", spellcheck: "false" };

export function field(label, control, hint) {
  control.id ||= newId();
  const help = hint && h("p.hint", { id: newId() }, hint);
  if (help) control.setAttribute("aria-describedby", help.id);
  return h(".field", h("label", { for: control.id }, label), control, help);
}

/** A menu of `[value, label]` pairs. */
export function select(choices, attributes = {}) {
  return h("select", attributes, choices.map(([value, label]) => h("option", { value }, label)));
}

export const tick = (label, box) => h("label.tick", box, label);

/** Keeps what is typed in a field across a reload. Never give it a field for a secret. */
export function drafted(name, control) {
  const draft = localStorage.getItem(`draft:${name}`);
  const offered = !control.options || [...control.options].some((option) => option.value === draft);
  if (draft !== null && offered) control.value = draft;
  control.dataset.draft = `draft:${name}`;
  control.addEventListener("input", () => localStorage.setItem(control.dataset.draft, control.value));
  return control;
}

export function forgetDrafts(...controls) {
  for (const control of controls) localStorage.removeItem(control.dataset.draft);
}

/** Empties fields, and forgets their drafts. */
export function clear(...controls) {
  for (const control of controls) control.value = "";
  forgetDrafts(...controls);
}

/**
 * A form whose refusal is shown inside it, with all that was typed left in place.
 * If `action` gives a text, that is shown as its success. `beside` are further buttons.
 */
export function form(fields, label, action, ...beside) {
  const submit = h("button.button.primary", label);
  const result = h(".result", { "aria-live": "polite" });
  async function onsubmit(event) {
    event.preventDefault();
    await whileBusy(submit, async () => {
      fill(result);
      const success = await action();
      if (typeof success === "string") fill(result, note("good", success));
    }).catch((error) => fill(result, note("bad", expected(error).message)));
  }
  return h("form.stack", { onsubmit }, fields, result, h(".row.buttons", submit, beside));
}

/** Opens a modal dialog. The browser keeps the focus inside it, and gives it back at the end. */
export function openDialog(element) {
  element.addEventListener("close", () => element.remove());
  document.body.append(element);
  element.showModal();
}

/** A form in a dialog, which closes once its action has worked. With no field, Enter cancels. */
export function formDialog(title, fields, label, action) {
  const cancel = button(t("cancel"), () => dialog.close());
  const body = form([h("h2", title), fields], label, async () => {
    await action();
    dialog.close();
  }, cancel);
  const dialog = h("dialog", { "aria-label": title }, body);
  openDialog(dialog);
  (body.querySelector("input:not([type=checkbox]), select") ?? cancel).focus();
}

/** A small picture that opens large. */
export function zoomable(image) {
  function onclick() {
    const close = button(t("close"), () => dialog.close());
    const dialog = h("dialog.picture", { "aria-label": image.alt }, h(".stack", image.cloneNode(), close));
    openDialog(dialog);
  }
  return h("button.zoomable", { type: "button", title: t("enlarge"), onclick }, image);
}
