// Shows the page that the hash names, as in #chats?q=evening.
import { $, el } from "../lib/dom.js";
import { plainButton } from "./parts/controls.js";
import { empty, link, page } from "./parts/layout.js";
import { dismissToast } from "./parts/toast.js";
import { routesFor } from "./routes.js";
import { markPlace } from "./shell.js";
import { followLink } from "./sign-in/one-time-link.js";

/** @param {Me} me */
export function startRouter(me) {
  const routes = routesFor(me);
  const [home = ""] = routes.keys();
  let leaving = new AbortController();

  /** @param {unknown} failure */
  const problemPage = (failure) =>
    page(
      { title: "This page could not be shown" },
      empty(
        `${failure}`,
        "",
        plainButton("Try again", show),
        link("Go to the first page", `#${home}`, "button"),
      ),
    );

  async function show() {
    leaving.abort();
    leaving = new AbortController();
    const { signal } = leaving;
    if (followLink()) return;
    if (!document.getElementById("page")) return location.reload();

    let [, name = "", query] = location.hash.match(/^#([^?]*)\??(.*)/) ?? [];
    if (!routes.has(name)) {
      [name, query] = [home, ""];
      history.replaceState(null, "", `#${home}`);
    }
    const route = routes.get(name);
    if (!route) return;
    markPlace(route.under ?? name);
    document.querySelector("dialog")?.close();
    dismissToast();
    $("page").replaceChildren(el("p", "loading", "Loading…"));

    const node = await route.page(new URLSearchParams(query), { me, signal }).catch(problemPage);
    if (signal.aborted) return;
    $("page").replaceChildren(node);
    $("page").scrollTop = 0;
    const heading = node.querySelector("h1");
    document.title = `${heading?.textContent} · Stagecoach console`;
    heading?.focus();
  }

  addEventListener("hashchange", show);
  show();
}
