// One phone: its live screen beside its conversation.

import { path, post } from "../lib/api.js";
import { h, keyed, redrawn, setText } from "../lib/dom.js";
import { cost, facts, t } from "../lib/texts.js";
import { badge, button, note } from "../lib/widgets.js";
import { questionCard } from "../run/question.js";
import { activeOn, on, questionOn, state, subscribe } from "../store.js";
import { composer } from "./composer.js";
import { conversation } from "./conversation.js";
import { inspector } from "./inspector.js";
import { queue } from "./queue.js";
import { liveScreen } from "./screen.js";
import { findPhone, phoneName, phoneState } from "./state.js";
import { takeoverControls } from "./takeover.js";

export function pane(id, signal) {
  const screen = liveScreen(id, signal);
  const writing = composer(id, signal);
  const [name, status, spent] = [h("h2", { title: id }), h("span"), h("span.hint.spent")];
  const [trouble, asking, inspecting] = [h(".trouble"), h(".asking"), h(".inspecting")];
  const stop = button(t("run.stop"), () => post(path`/api/runs/${activeOn(id).id}/stop`), { look: "small danger", picture: "stop" });
  const inspect = button(t("inspect"), () => setInspecting(!isInspecting()), { look: "small plain", picture: "target" });
  const enlarge = button(t("enlarge"), toggleLarge, { look: "plain bare enlarge", picture: "expand", "aria-pressed": "false" });
  const element = h(
    "section.pane.card",
    h("header", name, status, h("span.grow"), spent, inspect, stop),
    h(".pane-body", h(".device", screen.element, enlarge), h(".talk", conversation(id, signal), h(".dock", trouble, queue(id, signal), inspecting, asking, writing.element))),
  );

  const showStatus = redrawn(status, ({ tone, words }) => badge(tone, words));
  const showTrouble = redrawn(trouble, (fix) => fix && note("warn", fix));
  const showInspector = keyed(inspecting, signal, String, (_, life) => inspector(id, screen, life));
  const showQuestion = keyed(asking, signal, (question) => question.id, (question, life) =>
    questionCard(question, life, question.form === "take_over" && takeoverControls(question, screen, life)),
  );
  const isInspecting = () => inspecting.children.length > 0;

  function setInspecting(wanted) {
    showInspector(wanted ? [id] : []);
    inspect.ariaPressed = String(wanted);
    update();
  }

  function toggleLarge() {
    enlarge.ariaPressed = String(element.classList.toggle("large"));
  }

  function update() {
    const [run, question] = [activeOn(id), questionOn(id)];
    if (run && isInspecting()) return setInspecting(false);
    const focused = document.activeElement;
    const hadFocus = element.contains(focused);
    setText(name, phoneName(id));
    element.ariaLabel = phoneName(id);
    showStatus(phoneState(id));
    setText(spent, run ? facts(t("run.steps", { count: run.steps }), cost(run.usage)) : "");
    showTrouble(findPhone(id)?.state !== "device" && findPhone(id)?.fix);
    showQuestion(question ? [question] : []);
    stop.hidden = !run;
    inspect.hidden = Boolean(run) || findPhone(id)?.state !== "device";
    // The composer's text is stored, so it must not be there to be mistaken for a password's field.
    writing.element.hidden = (question && question.form !== "confirm") || isInspecting();
    element.dataset.mode = question?.form ?? (isInspecting() ? "inspect" : "");
    // The focus goes to the question as a whole, never to a button: the next Enter does nothing.
    if (hadFocus && !focused.checkVisibility()) (asking.firstChild ?? writing.text).focus();
  }

  inspect.ariaPressed = "false";
  element.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || !isInspecting()) return;
    setInspecting(false);
    inspect.focus();
  });
  on("record", signal, ({ run, record }) => {
    if (record.kind === "intent" && state.runs.get(run)?.phone === id) screen.drawTouch(record.action);
  });
  subscribe(signal, update);
  return element;
}
