// The brand, and the switches for language and theme, which the sign-in screen has too.

import { fill, h } from "./lib/dom.js";
import { icon } from "./lib/icons.js";
import { lang, t } from "./lib/texts.js";
import { button } from "./lib/widgets.js";

const restart = () => dispatchEvent(new Event("restart"));

export const brand = () => h("p.brand", h("img", { src: "/static/logo.svg", alt: "" }), "phone-agent");

export function preferences(...more) {
  return h(".row.preferences", languageSwitch(), themeSwitch(), more);
}

/** Forgets the token, and the drafts with it. */
export function signOutButton() {
  function signOut() {
    for (const key of Object.keys(localStorage)) {
      if (key !== "lang" && key !== "theme") localStorage.removeItem(key);
    }
    location.replace("/");
  }
  return button(t("sign_out"), signOut, { look: "plain bare", picture: "leave" });
}

function languageSwitch() {
  const [other, name, tag] = lang === "cn" ? ["en", "English", "en"] : ["cn", "中文", "zh-CN"];
  function change() {
    localStorage.setItem("lang", other);
    restart();
  }
  return button(name, change, { look: "plain", id: "language", lang: tag });
}

/** Choosing the system's own theme goes back to following the system. */
function themeSwitch() {
  const root = document.documentElement;
  const ofSystem = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  const isDark = () => (root.dataset.theme || ofSystem()) === "dark";
  const picture = () => (isDark() ? "sun" : "moon");
  function change() {
    const wanted = isDark() ? "light" : "dark";
    root.dataset.theme = wanted === ofSystem() ? "" : wanted;
    localStorage.setItem("theme", root.dataset.theme);
    fill(element, icon(picture()));
  }
  const element = button(t("theme"), change, { look: "plain bare", picture: picture(), id: "theme" });
  return element;
}
