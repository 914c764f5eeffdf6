// Puts a step on the screen, with the focus on its heading and its name in the tab's title.
import { $, setText } from "../lib/dom.js";

let name = "";

/** @param {string} [news] Goes first, where a narrow tab still shows it. */
export function entitle(news = "") {
  const title = `${news}${name} · ${$("study").textContent}`;
  if (document.title !== title) document.title = title;
}

/** @param {HTMLElement} heading @param {boolean} inRoom */
function arrive(heading, inRoom) {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  $("page").hidden = $("step-list").hidden = inRoom;
  $("room").hidden = $("brief").hidden = !inRoom;
  name = heading.dataset.title ?? heading.textContent ?? "";
  entitle();
  heading.focus();
}

/** @param {HTMLElement} page */
export function showPage(page) {
  if (!$("steps").firstChild) setText($("mode"), "");
  $("page").replaceChildren(page);
  $("finish").hidden = true;
  arrive(/** @type {HTMLElement} */ (page.querySelector("h2")), false);
  $("page").scrollTop = 0;
}

/** @param {"chat" | "over"} step */
export function showRoom(step) {
  const over = step === "over";
  $("page").replaceChildren();
  $("composer").hidden = $("finish").hidden = over;
  $("over").hidden = !over;
  arrive($(over ? "ended" : "chat"), true);
}
