// An open question: a yes or no, a takeover, or a choice.

import { path, post } from "../lib/api.js";
import { h, newId, setText } from "../lib/dom.js";
import { clear, drafted, form, zoomable } from "../lib/forms.js";
import { icon } from "../lib/icons.js";
import { named, t } from "../lib/texts.js";
import { repeat } from "../lib/time.js";
import { announce, button, picture, toast } from "../lib/widgets.js";
import { closeQuestion } from "../store.js";

const ICONS = { confirm: "shield", take_over: "pointer", choose: "chat" };
/** How long Yes is off, so that a click or a key meant for what was there before does not press it. */
const YES_AFTER = 900;

/** `takeover` holds the controls for using the phone, if the question is one. */
export function questionCard(question, signal, takeover) {
  async function answer(value) {
    if (takeover) await takeover.settled();
    await post(path`/api/questions/${question.id}`, { answer: value }).catch((error) => {
      if (error.code !== 404) throw error;
      toast("warn", t("question.gone"));
    });
    closeQuestion(question.id);
  }

  const title = h("h3.grow", { id: newId() }, named("question", question.form));
  const text = h("p.verbatim", { id: newId() }, question.text);
  const amount = question.amount && h("p.amount", question.amount);
  const task = question.form === "confirm" && h("p.hint.for-task", { title: question.task }, question.task);
  const marked = question.picture && zoomable(picture(question.picture, t("question.picture")));
  announce(`${title.textContent}: ${question.text}`);
  return h(
    "section.question.warn",
    { tabindex: -1, "aria-labelledby": title.id, "aria-describedby": text.id },
    h("header", icon(ICONS[question.form]), title, countdown(question.expires, signal)),
    h(".question-body", marked, h(".grow", task, amount, text)),
    takeover?.element,
    question.form === "choose" ? wordsForm(question, answer) : yesOrNo(question.form, answer),
  );
}

function yesOrNo(kind, answer) {
  const no = button(named("no", kind), () => answer(false), { name: "no" });
  const yes = button(named("yes", kind), () => answer(true), { look: "primary", name: "yes", "aria-disabled": "true" });
  setTimeout(() => yes.removeAttribute("aria-disabled"), YES_AFTER);
  yes.addEventListener("keydown", (event) => event.repeat && event.preventDefault());
  return h(".answers", no, yes);
}

function wordsForm(question, answer) {
  const words = drafted(`answer:${question.id}`, h("input", { name: "words", required: true, autocomplete: "off" }));
  words.placeholder = words.ariaLabel = t("question.words");
  async function send() {
    await answer(words.value.trim());
    clear(words);
  }
  return form(words, t("compose.send"), send, button(t("no.choose"), () => answer(false), { name: "no" }));
}

function countdown(expires, signal) {
  const element = h("span.hint.countdown", { title: t("question.expires") });
  repeat(1000, signal, () => {
    const left = Math.max(0, Math.round(expires - Date.now() / 1000));
    setText(element, t("question.left", { time: `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}` }));
  });
  return element;
}
