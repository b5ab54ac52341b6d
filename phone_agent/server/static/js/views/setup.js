// First use, and later changes: the model, the phone, the doctor's checks and notifications.

import { get, post } from "../lib/api.js";
import { fill, h, newId, redrawn } from "../lib/dom.js";
import { field, form, tick, VERBATIM } from "../lib/forms.js";
import { icon } from "../lib/icons.js";
import { named, t } from "../lib/texts.js";
import { button, link, loaded, loading, note, toast, view } from "../lib/widgets.js";
import { saveSetup, state, subscribe, usablePhones } from "../store.js";
import { phoneChoice } from "./choices.js";
import { modelForm } from "./setup-model.js";
import { phoneSetup } from "./setup-phone.js";

const MARKS = { ok: ["good", "tick"], warn: ["warn", "alert"], fail: ["bad", "close"], skip: ["quiet", "dash"] };

export function setupView(signal) {
  const [model, notifications, start] = [h(""), h(""), h("span")];
  loaded(model, () => get("/api/setup"), modelForm);
  loaded(notifications, () => get("/api/setup"), notifyForm);
  let checked = false;
  const steps = [
    step(1, t("setup.model"), t("setup.model.lead"), model),
    step(2, t("setup.phone"), t("setup.phone.lead"), phoneSetup(signal)),
    step(3, t("setup.check"), t("setup.check.lead"), doctor(signal, (passed) => {
      checked = passed;
      update();
    })),
    step(4, t("setup.notify"), t("setup.notify.lead"), notifications),
  ];
  const showStart = redrawn(start, (ready) => ready && link(t("setup.start"), "#/phones", { look: "primary" }));

  function update() {
    const done = [state.console.model_ready, usablePhones().length > 0, checked];
    done.forEach((is, at) => steps[at].classList.toggle("done", is));
    showStart(done[0] && done[1]);
  }
  subscribe(signal, update);
  const title = state.console.model_ready ? t("nav.setup") : t("setup.welcome");
  return view(title, t("setup.lead"), start, steps, h("p.hint", `phone-agent ${state.console.version}`));
}

function step(number, title, lead, content) {
  const id = newId();
  const mark = h("span.step-mark", { "aria-hidden": "true" }, h("span", number), icon("tick"));
  return h("section.card.padded.setup-step", { "aria-labelledby": id }, mark, h("", h("h2", { id }, title), h("p.hint", lead)), content);
}

function doctor(signal, finished) {
  const aim = h("input", { type: "checkbox", name: "aim" });
  const [results, phoneField] = [h("", { "aria-live": "polite" }), h(".fields")];
  let phone;
  const showPhones = redrawn(phoneField, () => (phone = phoneChoice()).element);
  subscribe(signal, () => showPhones(usablePhones().map(({ id }) => id)));

  async function check() {
    fill(results, loading());
    const found = await post("/api/doctor", { phone: phone.value(), aim: aim.checked }).finally(() => fill(results));
    const passed = found.every(({ status }) => status !== "fail");
    const verdict = passed
      ? note("good", t("setup.check.passed"), link(t("setup.start"), "#/phones", { look: "small" }))
      : note("bad", t("setup.check.failed"));
    fill(results, h(".stack", h("ul.checks", found.map(checkRow)), verdict));
    finished(passed);
  }
  return h(".stack", form([phoneField, tick(t("setup.check.aim"), aim)], t("setup.check.run"), check), results);
}

function checkRow({ check, status, detail }) {
  const [tone, mark] = MARKS[status];
  if (check === "model" && status === "fail" && !state.console.model_ready) detail = t("setup.check.no_model");
  return h(`li.${tone}`, icon(mark), h("b", named("check", check), h("span.unseen", ` ${named("verdict", status)}`)), h("p.verbatim", detail));
}

/** The addresses hold secrets, so they are not drafted, and the server never sends them back. */
function notifyForm(setup) {
  const fixed = setup.fixed.includes("notify");
  const urls = h("textarea", { ...VERBATIM, name: "notify", rows: 2, required: true, disabled: fixed, placeholder: "ntfys://ntfy.sh/my-topic" });
  const stored = h("p");
  const test = button(t("setup.notify.test"), async () => {
    await post("/api/notify/test");
    toast("good", t("setup.notify.sent"));
  });
  const turnOff = button(t("setup.notify.off"), () => save([]), { look: "plain" });

  function show(count) {
    fill(stored, t("setup.notify.count", { count })).hidden = test.hidden = !count;
    turnOff.hidden = !count || fixed;
  }
  async function save(notify) {
    show((await saveSetup({ notify })).notify);
    urls.value = "";
    return t("saved");
  }

  show(setup.notify);
  const hint = t(fixed ? "setup.fixed" : "setup.notify.hint");
  const fields = [stored, field(t("setup.notify.urls"), urls, hint)];
  return form(fields, t("save"), () => save(urls.value.split(/\s+/).filter(Boolean)), test, turnOff);
}
