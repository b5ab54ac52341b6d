// A phone's latest runs, as one conversation that keeps its end in view.

import { expected } from "../lib/api.js";
import { h, keyed, redrawn } from "../lib/dom.js";
import { named, t } from "../lib/texts.js";
import { button, empty, loading } from "../lib/widgets.js";
import { startRun } from "../run/actions.js";
import { turn } from "../run/turn.js";
import { isActive, isOver, loadRunsOn, on, runsOn, state, subscribe } from "../store.js";
import { findPhone } from "./state.js";

const TURNS_SHOWN = 10;
const NEAR_THE_END = 48; // pixels

export function conversation(phone, signal) {
  const [welcome, turns, offers] = [h(".welcome"), h(".turns"), h(".offers")];
  const content = h(".conversation-content", welcome, turns, offers);
  const element = h(".conversation", { tabindex: 0, role: "region", "aria-label": t("conversation") }, content);
  let [listed, heldElsewhere] = [false, findPhone(phone)?.busy];

  const shown = () => {
    const runs = runsOn(phone);
    return [...runs.filter(isOver), ...runs.filter(isActive)].slice(-TURNS_SHOWN);
  };
  const showTurns = keyed(turns, signal, (run) => run.id, (run, life) => turn(run.id, life, run.id === shown().at(-1).id));
  const showWelcome = redrawn(welcome, (ready) => (ready ? empty("chat", t("welcome"), t("welcome.text")) : loading()));
  const showOffers = redrawn(offers, ({ demos, model_ready }) => [
    demos.length > 0 && [h("p.hint", t("demos")), h(".row", demos.map((demo) => demoButton(demo, phone)))],
    !model_ready && h("p.hint", t("model.missing"), " ", h("a", { href: "#/setup" }, t("model.choose"))),
  ]);

  function update() {
    showTurns(shown());
    showWelcome(listed);
    showOffers(state.console);
    welcome.hidden = turns.children.length > 0;
    offers.hidden = !listed || !runsOn(phone).every(isOver);
    // No event tells of another program's run, but the phone is busy while it lasts.
    if (heldElsewhere !== findPhone(phone)?.busy) load();
  }

  async function load() {
    heldElsewhere = findPhone(phone)?.busy;
    await loadRunsOn(phone).catch(expected);
    listed = true;
    if (!signal.aborted) update();
  }

  load();
  on("reset", signal, load);
  subscribe(signal, update);
  keepEndInView(element, content, signal);
  return element;
}

function demoButton({ name, task }, phone) {
  return button(named("demo", name), () => startRun({ demo: name, phone }), { look: "small", picture: "play", title: task });
}

/** Follows new content, unless the reader has scrolled up or has opened something. */
function keepEndInView(element, content, signal) {
  let [following, lastTop] = [true, 0];
  element.addEventListener("scroll", () => {
    const atEnd = element.scrollHeight - element.scrollTop - element.clientHeight < NEAR_THE_END;
    if (atEnd || element.scrollTop < lastTop) following = atEnd;
    lastTop = element.scrollTop;
  });
  element.addEventListener("click", (event) => {
    if (event.target.closest("summary")) following = false;
  });
  const sizes = new ResizeObserver(() => following && element.scrollTo(0, element.scrollHeight));
  sizes.observe(content);
  sizes.observe(element);
  const newTurns = new MutationObserver(() => (following = true));
  newTurns.observe(content.querySelector(".turns"), { childList: true });
  signal.addEventListener("abort", () => sizes.disconnect());
}
