// Starts the page: the sign-in screen, or the console.

import { adoptToken, expected } from "./lib/api.js";
import { fill, h } from "./lib/dom.js";
import { chooseLanguage } from "./lib/texts.js";
import { failure } from "./lib/widgets.js";
import { shell } from "./shell.js";
import { connect, loadConsole, state } from "./store.js";
import { signIn } from "./views/sign-in.js";

const app = document.getElementById("app");
let life = new AbortController();
let signedIn = false;

/** Draws the whole page afresh. Nothing is lost by that: the server and the drafts hold it all. */
async function start() {
  life.abort();
  const { signal } = (life = new AbortController());
  const focused = document.activeElement.id;
  const hasToken = Boolean(localStorage.getItem("token"));
  signedIn = false;
  chooseLanguage(state.console?.lang);
  const error = hasToken ? await loadConsole().catch(expected) : null;
  chooseLanguage(state.console?.lang);
  if (signal.aborted) return;

  if (!hasToken || error?.code === 401) {
    fill(app, signIn(hasToken, start));
    app.querySelector("input").focus();
  } else if (error && !state.console) {
    fill(app, h("main.alone", h(".card", failure(error, start))));
  } else {
    signedIn = true;
    connect(signal);
    fill(app, shell(signal));
  }
  document.getElementById(focused)?.focus();
}

addEventListener("restart", start);
addEventListener("tokenrefused", () => signedIn && start());
addEventListener("hashchange", () => adoptToken() && start());
adoptToken();
start();
