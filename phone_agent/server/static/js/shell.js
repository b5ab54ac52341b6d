// The frame round the views: navigation, banners, and the choice of a view by the address.

import { path } from "./lib/api.js";
import { fill, h, redrawn, setText } from "./lib/dom.js";
import { icon } from "./lib/icons.js";
import { named, t } from "./lib/texts.js";
import { within } from "./lib/time.js";
import { button, link, note } from "./lib/widgets.js";
import { brand, preferences, signOutButton } from "./preferences.js";
import { state, subscribe } from "./store.js";
import { flowsView } from "./views/flows.js";
import { memoryView } from "./views/memory.js";
import { phonesView } from "./views/phones.js";
import { runsView } from "./views/runs.js";
import { schedulesView } from "./views/schedules.js";
import { setupView } from "./views/setup.js";

/** Each view gets a signal that is aborted when it is left, and the rest of the address. */
const VIEWS = {
  phones: { picture: "phone", draw: phonesView },
  runs: { picture: "runs", draw: runsView },
  flows: { picture: "flows", draw: flowsView },
  schedules: { picture: "clock", draw: schedulesView },
  memory: { picture: "memory", draw: memoryView },
  setup: { picture: "setup", draw: setupView },
};

export function shell(signal) {
  const main = h("main", { tabindex: -1 });
  const banners = h(".banners", { "aria-live": "polite" });
  const waiting = h("span.count");
  const tabs = Object.entries(VIEWS).map(([name, { picture }]) =>
    h("a", { href: `#/${name}` }, icon(picture), named("nav", name), name === "phones" && waiting),
  );
  const showBanners = redrawn(banners, ({ online, asking }) => [
    !online && note("warn", t("offline")),
    asking && note("warn", asking.text, link(t("question.open"), path`#/phones/${asking.phone}`, { look: "small" })),
  ]);
  let life = null;
  let current = "";

  function open() {
    const [name, ...rest] = address();
    current = name;
    life?.abort();
    life = within(signal);
    for (const tab of tabs) tab.ariaCurrent = tab.hash === `#/${name}` ? "page" : null;
    fill(main, VIEWS[name].draw(life.signal, ...rest)).scrollTo(0, 0);
    update();
  }

  function update() {
    const count = state.questions.length;
    setText(waiting, String(count));
    waiting.hidden = !count;
    document.title = `${count ? `(${count}) ` : ""}${named("nav", current)} · phone-agent`;
    showBanners({ online: state.online, asking: current !== "phones" && state.questions[0] });
  }

  if (!location.hash && !state.console.model_ready && !state.console.sandbox) {
    history.replaceState(null, "", "#/setup");
  }
  open();
  subscribe(signal, update);
  addEventListener("hashchange", () => {
    document.querySelector("dialog")?.close();
    open();
    main.focus();
  }, { signal });

  return h(
    ".shell",
    button(t("skip"), () => main.focus(), { look: "skip" }),
    h("header.side", brand(), h("nav", { "aria-label": t("nav") }, tabs), preferences(signOutButton())),
    h(".stage", banners, main),
  );
}

/** The view's name and its arguments. An address that names no view, or is torn, gives the phones. */
function address() {
  const parts = location.hash.split("/").slice(1);
  const torn = /%(?![0-9a-f]{2})/i.test(location.hash);
  return Object.hasOwn(VIEWS, parts[0]) && !torn ? parts.map(decodeURIComponent) : ["phones"];
}
