// Signing in with a one-time link.
import { el, setText } from "../../lib/dom.js";
import { carryOn, howToGetIn, showCard } from "./card.js";
import { Failure, request } from "./request.js";

/** @returns {Promise<Me | undefined>} */
export const whoAmI = () =>
  request("GET", "api/me").then(
    (response) => response.json(),
    () => undefined,
  );

/** @param {string} token @param {string} [name] */
async function signIn(token, name) {
  await request("POST", "session", { token, name });
  location.reload();
}

/** @param {string} token */
function askName(token) {
  const name = Object.assign(el("input", ""), { required: true, autocomplete: "name" });
  const problem = Object.assign(el("p", "problem"), { role: "alert" });
  const form = el(
    "form",
    "",
    el("label", "field", "Your name, as it will appear on your labels", name),
    problem,
    el("button", "button solid", "Open the console"),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    signIn(token, name.value.trim()).catch((failure) => setText(problem, `${failure}`));
  };
  showCard(
    "Welcome",
    el("p", "", "You are the owner of this console. You can invite others once you are in."),
    form,
  );
}

/** @param {string} token */
async function join(token) {
  showCard("Signing you in…");
  try {
    await signIn(token);
  } catch (failure) {
    if (!(failure instanceof Failure)) throw failure;
    if (failure.code === "name_needed") return askName(token);
    const problem = el("p", "problem", failure.message);
    // The token has left the address bar, so reloading would not try it again.
    const again = Object.assign(el("button", "button solid", "Try again"), { onclick: () => join(token) });
    if (!failure.status || failure.status >= 429)
      return showCard("You are not signed in yet", problem, again);
    const me = await whoAmI();
    showCard("This link did not work", problem, ...(me ? [carryOn(me)] : howToGetIn()));
  }
}

/** Signs in if the address holds a token, and says whether it did hold one. */
export function followLink() {
  const token = location.hash.match(/^#join=(.+)/)?.[1];
  if (!token) return false;
  history.replaceState(null, "", location.pathname);
  join(token);
  return true;
}
