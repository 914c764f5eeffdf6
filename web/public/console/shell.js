// The sidebar, and the frame that pages go in.
import { confirm, icon, logo } from "../chat/markup.js";
import { $, ask, el } from "../lib/dom.js";
import { send } from "./api.js";
import { titled } from "./parts/formatting.js";
import { link } from "./parts/layout.js";
import { routesFor } from "./routes.js";

/** Each group's routes, with their icons. */
const GROUPS = {
  Read: {
    chats: "M5 5h14a1 1 0 0 1 1 1v9a1 1 0 0 1-1 1h-8l-4 4v-4H5a1 1 0 0 1-1-1V6a1 1 0 0 1 1-1z",
    studies: "M9 4h6M10 4v6l-5 8.5A1 1 0 0 0 6 20h12a1 1 0 0 0 1-1.5L14 10V4M7.5 15h9",
    stories: "M12 7C10 5 7 5 4 5v13c3 0 6 0 8 2 2-2 5-2 8-2V5c-3 0-6 0-8 2v13",
  },
  Label: {
    annotate: "M5 16l1-4 9-9 3 3-9 9zM4 20h16",
    agreement: "M9 6a6 6 0 1 0 .01 0M15 6a6 6 0 1 0 .01 0",
    models: "M7 7h10v10H7zM10 4v3m4-3v3m-4 10v3m4-3v3M4 10h3m-3 4h3m10-4h3m-3 4h3",
    codebook: "M4 4h8l8 8-8 8-8-8zM8.5 8.5h.01",
  },
  Results: {
    analyse: "M4 4v16h16M9 16v-4m4.5 4V7M18 16v-6",
    data: "M8 19V5M4 9l4-4 4 4m4-4v14m-4-4 4 4 4-4",
  },
  Manage: {
    team: "M9 5a3 3 0 1 0 .01 0M3 19a6 5 0 0 1 12 0M16 5a3 3 0 0 1 0 6m2 4a5 5 0 0 1 3 4",
    log: "M12 4a8 8 0 1 0 .01 0M12 8v4l3 2",
  },
};

/** Fixed markup: nobody's text ever goes into it. */
const MARKUP = `
<header id="sidebar">
  <button id="skip" class="button solid">Skip to the page</button>
  <p class="brand">${logo}<span>Stagecoach</span></p>
  <button id="menu" class="button" aria-expanded="false" aria-controls="places me">Menu</button>
  <nav id="places" aria-label="Console"></nav>
  <div id="me"><b id="name"></b><small id="role"></small><button id="leave" class="plain">Sign out</button></div>
</header>
<main id="page"></main>
<div id="toast"><p id="news" role="status"></p><p id="alarm" role="alert"></p><button id="dismiss" hidden>Dismiss</button></div>
${confirm}`;

/** @param {[string, string]} place */
function placeLink([name, path]) {
  const node = link(el("span", "", titled(name)), `#${name}`);
  node.insertAdjacentHTML("afterbegin", icon(path));
  return node;
}

const signOut = () =>
  ask({
    title: "Sign out?",
    text: "You will need a new link to sign in again.",
    action: "Sign out",
    run: () => send("DELETE", "session").then(() => location.reload()),
  });

/** On a phone, the sidebar is folded away until it is wanted. @param {boolean} isOpen */
function showMenu(isOpen) {
  $("menu").ariaExpanded = `${isOpen}`;
}

/** @param {Me} me */
export function drawShell(me) {
  document.body.innerHTML = MARKUP;
  const routes = routesFor(me);
  for (const [heading, icons] of Object.entries(GROUPS)) {
    const places = Object.entries(icons).filter(([name]) => routes.has(name));
    if (places.length) $("places").append(el("small", "", heading), ...places.map(placeLink));
  }
  $("name").textContent = me.name;
  $("role").textContent = titled(me.role);
  $("menu").onclick = () => showMenu($("menu").ariaExpanded !== "true");
  $("places").onclick = () => showMenu(false);
  $("sidebar").onkeydown = ({ key }) => {
    if (key !== "Escape") return;
    showMenu(false);
    $("menu").focus();
  };
  $("leave").onclick = signOut;
  $("skip").onclick = () => $("page").querySelector("h1")?.focus();
}

/** @param {string} name */
export function markPlace(name) {
  showMenu(false);
  for (const node of $("places").querySelectorAll("a"))
    node.ariaCurrent = node.hash === `#${name}` ? "page" : null;
}
