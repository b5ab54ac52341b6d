// The box for a task, a follow-up or a correction.

import { expected, path, post } from "../lib/api.js";
import { fill, h, newId, redrawn } from "../lib/dom.js";
import { clear, drafted, tick } from "../lib/forms.js";
import { icon } from "../lib/icons.js";
import { named, t } from "../lib/texts.js";
import { link, note, whileBusy } from "../lib/widgets.js";
import { startRun } from "../run/actions.js";
import { activeOn, isOver, questionOn, runsOn, state, subscribe } from "../store.js";

const FOLLOW_WITHIN = 15 * 60_000;

export function composer(phone, signal) {
  const text = drafted(`task:${phone}`, h("textarea", { rows: 1, name: "task", enterkeyhint: "send" }));
  const send = h("button.button.primary.bare", { "aria-label": t("compose.send"), title: t("compose.send") }, icon("send"));
  const plan = h("input", { type: "checkbox", name: "plan" });
  const planning = h("span.hint", { title: t("compose.plan.hint") }, tick(t("compose.plan"), plan));
  const modes = h(".modes", { role: "radiogroup", "aria-label": t("compose.mode") });
  const problem = h(".result", { role: "alert" });
  const element = h("form.composer", { onsubmit }, problem, text, h(".row.unbroken", modes, planning, h("span.grow"), send));

  // What a half-typed text was meant as is kept with it, so that a new task never turns into a
  // correction because some run has started meanwhile.
  const meantKey = `draft:mode:${phone}`;
  let mode = "new";
  const group = newId();
  const showModes = redrawn(modes, (offered) =>
    offered.length > 1 && offered.map((value) =>
      h("label", h("input.unseen", { type: "radio", name: group, value, onchange: () => mean(value) }), named("mode", value)),
    ),
  );

  function mean(value) {
    localStorage.setItem(meantKey, value);
    update();
  }

  function update() {
    const [active, last] = [activeOn(phone), lastTask(phone)];
    const offered = active ? ["correct", "queue"] : last ? ["follow", "new"] : ["new"];
    const meant = localStorage.getItem(meantKey);
    const apart = meant ? ["queue", "new"].includes(meant) : !active && !(last && isRecent(last));
    mode = apart ? offered.at(-1) : offered[0];
    showModes(offered);
    for (const radio of modes.querySelectorAll("input")) radio.checked = radio.value === mode;
    text.placeholder = text.ariaLabel = named("prompt", mode === "correct" && questionOn(phone) ? "instead" : mode);
    planning.hidden = mode !== "new" && mode !== "queue";
    send.ariaDisabled = String(!text.value.trim());
  }

  async function deliver(words) {
    if (mode === "correct") {
      const { id } = activeOn(phone);
      return post(path`/api/runs/${id}/say`, { text: words }).catch((error) => {
        if (error.code !== 409) throw error;
        return startRun({ task: words, phone, follows: id }); // it has just ended
      });
    }
    if (mode === "follow") return startRun({ task: words, phone, follows: lastTask(phone).id });
    return startRun({ task: words, phone, plan: plan.checked || undefined });
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (mode !== "correct" && !state.console.model_ready) {
      return fill(problem, note("warn", t("model.missing"), link(t("model.choose"), "#/setup", { look: "small" })));
    }
    await whileBusy(send, async () => {
      const typed = text.value;
      fill(problem);
      await deliver(typed.trim());
      if (text.value === typed) clear(text);
      localStorage.removeItem(meantKey);
      update();
    }).catch((error) => fill(problem, note("bad", expected(error).message)));
  }

  text.addEventListener("input", () => {
    if (text.value) localStorage.setItem(meantKey, mode);
    else localStorage.removeItem(meantKey);
    update();
  });
  text.addEventListener("keydown", (event) => {
    // An input method's own Enter picks a word. Safari marks it only by the code 229.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    element.requestSubmit();
  });
  subscribe(signal, update);
  return { element, text };
}

/** The phone's last run, if that is one which a follow-up can go on from. */
function lastTask(phone) {
  const last = runsOn(phone).findLast(isOver);
  return last?.has_report && ["task", "plan"].includes(last.mode) ? last : null;
}

const isRecent = (run) => Date.now() - Date.parse(run.started) - 1000 * run.seconds < FOLLOW_WITHIN;
