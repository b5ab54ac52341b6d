// The form for a new schedule.

import { expected, get, post } from "../lib/api.js";
import { fill, h, redrawn } from "../lib/dom.js";
import { clear, drafted, field, form, select, VERBATIM } from "../lib/forms.js";
import { moment, t } from "../lib/texts.js";
import { subscribe, usablePhones } from "../store.js";
import { parameterFields, phoneChoice } from "./choices.js";

const [TASK, DREAM] = ["task", "dream"];

export function scheduleForm(signal, added) {
  const input = (name, attributes) => drafted(`schedule:${name}`, h("input", { name, ...attributes }));
  const when = input("when", { ...VERBATIM, required: true, placeholder: t("schedule.when.example") });
  const zone = input("zone", { ...VERBATIM, required: true, value: Intl.DateTimeFormat().resolvedOptions().timeZone });
  const task = drafted("schedule:task", h("textarea", { name: "task", rows: 2, placeholder: t("schedule.task.example") }));
  const grant = input("grant", { placeholder: t("schedule.grant.example") });
  const cap = input("cap", { placeholder: t("schedule.cap.example") });
  const what = select([[TASK, t("schedule.a_task")], [DREAM, t("schedules.dream")]], { name: "what" });

  const [taskField, parameters, phoneField] = [field(t("schedule.task"), task), h(".fields"), h("")];
  const granting = h(
    "details",
    { open: Boolean(grant.value || cap.value) },
    h("summary", t("schedule.grant.ask")),
    h(".stack", h("p.hint", t("schedule.grant.hint")), h(".fields", field(t("schedule.grant"), grant), field(t("schedule.cap"), cap))),
  );
  let [flows, given, phone] = [[], null, null];

  const showPhones = redrawn(phoneField, () => (phone = phoneChoice()).element);
  subscribe(signal, () => {
    showPhones(usablePhones().map(({ id }) => id));
    update();
  });

  function update() {
    taskField.hidden = what.value !== TASK;
    task.required = what.value === TASK;
    granting.hidden = what.value === DREAM;
    phoneField.hidden = what.value === DREAM || !phone.element;
    [grant.required, cap.required] = [cap, grant].map((other) => !granting.hidden && Boolean(other.value.trim()));
  }

  function choose() {
    given = parameterFields(flows.find((flow) => flow.path === what.value)?.params ?? {});
    fill(parameters, given.elements).hidden = !given.elements.length;
    update();
  }

  async function add() {
    const grants = grant.value.trim() ? [{ text: grant.value.trim(), max: cap.value.trim() }] : [];
    const work = what.value === TASK ? { task: task.value.trim() } : { flow: what.value, params: given.values() };
    const job = what.value === DREAM ? { dream: true } : { ...work, grants, device_id: phone.value() };
    const schedule = await post("/api/schedules", { when: when.value.trim(), zone: zone.value.trim(), ...job });
    clear(when, task, grant, cap);
    await added();
    return t("schedule.added", { time: moment(schedule.next) });
  }

  get("/api/flows").then((found) => {
    flows = found.flows.filter((flow) => !flow.errors.length);
    what.append(...flows.map((flow) => h("option", { value: flow.path }, t("schedule.a_flow", flow))));
    drafted("schedule:what", what);
    choose();
  }, expected); // without flows, a task can still be scheduled
  what.addEventListener("change", choose);
  granting.addEventListener("input", update);
  choose();

  const times = h(".fields", field(t("schedule.when"), when, t("schedule.when.hint")), field(t("schedule.zone"), zone));
  return form([h(".fields", field(t("schedule.what"), what), phoneField), taskField, parameters, times, granting], t("schedule.add"), add);
}
