// The phones side by side, or one of them alone.

import { path } from "../lib/api.js";
import { h, keyed, redrawn } from "../lib/dom.js";
import { t } from "../lib/texts.js";
import { empty, link, loading } from "../lib/widgets.js";
import { pane } from "../phone/pane.js";
import { phoneName, phoneState } from "../phone/state.js";
import { allRuns, isOver, state, subscribe } from "../store.js";

const NARROW = matchMedia("(max-width: 760px)");

export function phonesView(signal, chosen) {
  const tabs = h("nav.phone-tabs", { "aria-label": t("nav.phones") });
  const panes = h(".panes");
  const instead = h(".card.instead");
  const showPanes = keyed(panes, signal, (id) => id, pane);
  const showInstead = redrawn(instead, (why) => (why === null ? loading() : noPhone(why)));
  const showTabs = keyed(tabs, signal, (tab) => JSON.stringify(tab), ({ href, name, tone, words, current }) =>
    h("a", { href, class: tone, "aria-current": current && "true" }, name, h("span.unseen", words)),
  );

  function update() {
    const ids = phoneIds();
    const alone = ids.includes(chosen) ? chosen : NARROW.matches && ids[0];
    showPanes(alone ? [alone] : ids);
    const all = { href: "#/phones", name: t("phones.all"), current: !alone };
    const each = ids.map((id) => ({ href: path`#/phones/${id}`, name: phoneName(id), current: id === alone, ...phoneState(id) }));
    showTabs(NARROW.matches ? each : [all, ...each]);
    showInstead(state.phones && (state.phonesError?.message ?? t("phones.none.text")));
    tabs.hidden = ids.length < 2;
    panes.hidden = !ids.length;
    instead.hidden = ids.length > 0;
  }

  subscribe(signal, update);
  NARROW.addEventListener("change", update, { signal });
  return h(".phones", h("h1.unseen", t("nav.phones")), tabs, panes, instead);
}

/** A phone that has dropped off keeps its place while it has a run, which may wait for an answer. */
function phoneIds() {
  if (!state.phones) return [];
  const inUse = allRuns().filter((run) => run.phone && !isOver(run));
  return [...new Set([...state.phones.map((phone) => phone.id), ...inUse.map((run) => run.phone)])];
}

function noPhone(why) {
  const connect = link(t("phones.connect"), "#/setup", { look: "primary", picture: "plus" });
  return empty("phone", t("phones.none"), why, connect);
}
