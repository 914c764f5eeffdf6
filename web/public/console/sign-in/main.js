// What a stranger gets at /console/.
import { tab } from "../../lib/storage.js";
import { carryOn, howToGetIn, showCard } from "./card.js";
import { followLink, whoAmI } from "./one-time-link.js";

const LOOP_MS = 5000;

/** The cookie is not sent on arrival from another site, but it is sent with this page's own requests. */
async function reloadIfSignedIn() {
  const me = await whoAmI();
  if (document.querySelector(".sign-in")) return;
  if (!me) return showCard("Sign in with your link", ...howToGetIn());
  // Some browsers leave the cookie out of a reload too.
  if (Date.now() - (tab.get("reloadedAt") ?? 0) < LOOP_MS) return showCard("Welcome back", carryOn(me));
  tab.set("reloadedAt", Date.now());
  location.reload();
}

addEventListener("hashchange", followLink);
if (!followLink()) reloadIfSignedIn();
