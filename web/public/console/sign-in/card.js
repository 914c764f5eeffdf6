import { logo, scene } from "../../chat/markup.js";
import { el } from "../../lib/dom.js";

/** Fills the window with one card. @param {string} title @param {Child[]} parts */
export function showCard(title, ...parts) {
  const heading = Object.assign(el("h1", "", title), { tabIndex: -1 });
  const main = el("main", "sign-in");
  main.innerHTML = `<div><p class="brand">${logo}Stagecoach</p></div>${scene}`;
  main.firstElementChild?.append(heading, ...parts);
  document.body.replaceChildren(main);
  document.title = `${title} · Stagecoach console`;
  (main.querySelector("input") ?? heading).focus();
}

export const howToGetIn = () => [
  el(
    "p",
    "",
    "There are no passwords. Ask the owner of this server for a link, and open it in this browser.",
  ),
  el("p", "muted", "If you are the owner, run this on the server for a new link:"),
  el("code", "", "stagecoach invite --owner"),
];

/** @param {Me} me */
export const carryOn = ({ name }) =>
  Object.assign(el("a", "button solid", `Continue as ${name}`), { href: "./" });
