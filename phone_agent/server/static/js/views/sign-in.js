// Asks for the token.

import { ApiError, get, tokenIn } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { field, form } from "../lib/forms.js";
import { t } from "../lib/texts.js";
import { note } from "../lib/widgets.js";
import { brand, preferences } from "../preferences.js";

/** `refused`: a token was there, and the server did not take it. */
export function signIn(refused, done) {
  const token = h("input", { type: "password", name: "token", required: true, autocomplete: "current-password" });
  const stale = refused && note("warn", t("sign_in.stale"));
  localStorage.removeItem("token");
  document.title = `${t("sign_in")} · phone-agent`;

  async function enter() {
    if (stale) stale.remove();
    const given = tokenIn(token.value.trim()) ?? token.value.trim();
    const wrong = new ApiError(t("sign_in.wrong"), 401);
    if (/[^ -~]/.test(given)) throw wrong; // no header can carry it
    localStorage.setItem("token", given);
    await get("/api/console").catch((error) => {
      localStorage.removeItem("token");
      throw error.code === 401 ? wrong : error;
    });
    await done();
  }

  const fields = [stale, field(t("sign_in.token"), token, t("sign_in.hint"))];
  return h(
    ".alone",
    h("header", brand(), preferences()),
    h("main.card.padded.stack", h("h1", t("sign_in")), form(fields, t("sign_in"), enter)),
  );
}
