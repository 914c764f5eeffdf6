import { button, el } from "../lib/dom.js";
import { get } from "./api.js";
import { startRouter } from "./router.js";
import { drawShell } from "./shell.js";
import { showCard } from "./sign-in/card.js";
import { followLink } from "./sign-in/one-time-link.js";

/** @param {Me} me */
function start(me) {
  drawShell(me);
  startRouter(me);
}

/** @param {unknown} failure */
function apologise(failure) {
  const again = Object.assign(
    button("Try again", () => location.reload()),
    { className: "button solid" },
  );
  showCard("The console could not start", el("p", "problem", `${failure}`), again);
}

if (!followLink()) get("api/me").then(start, apologise);
