// Fields that both a flow's run and a schedule ask for.

import { h } from "../lib/dom.js";
import { field, select, VERBATIM } from "../lib/forms.js";
import { t } from "../lib/texts.js";
import { phoneName } from "../phone/state.js";
import { usablePhones } from "../store.js";

/** A menu of the usable phones. With fewer than two there is no field, and the server chooses. */
export function phoneChoice() {
  const phones = usablePhones().map(({ id }) => [id, phoneName(id)]);
  const menu = phones.length > 1 ? select(phones, { name: "phone" }) : null;
  return { element: menu && field(t("phone"), menu), value: () => menu?.value };
}

/** A field for each of a flow's parameters. One that has no default must be filled in. */
export function parameterFields(params) {
  const inputs = Object.entries(params).map(([name, preset]) => [
    name,
    h("input", { ...VERBATIM, value: preset, required: preset === null }),
  ]);
  return {
    elements: inputs.map(([name, input]) => field(name, input)),
    values: () => Object.fromEntries(inputs.map(([name, input]) => [name, input.value])),
  };
}
