// Arriving by a link. Its secret is in the fragment, which browsers never send to a server or a proxy.
import { Connection } from "../lib/connection.js";
import { ask } from "../lib/dom.js";
import { tab } from "../lib/storage.js";

const DEAD = "That link no longer works. It may have been revoked or replaced, or its chat deleted.";

/** @param {string} token */
export const addressOf = (token) =>
  `${new URL("..", import.meta.url)}#${new URLSearchParams({ chat: token })}`;

/**
 * The welcome that a token gets, or nothing if it is dead. It waits out an outage, and leaves the device as it is.
 * @param {string} token
 * @returns {Promise<SeekerWelcome | undefined>}
 */
export const peek = (token) =>
  new Promise((resolve) => {
    const connection = new Connection({
      hello: () => ({ type: "hello", token }),
      final: ({ code }) => code === "unknown_token",
      frame(frame) {
        connection.close();
        resolve(frame.type === "welcome" && "chat" in frame ? frame : undefined);
      },
      status() {},
    });
    connection.open();
  });

/** Follows a link in the address, now or when one is pasted over it. @param {LinkHost} page */
export function watchForLinks({ held, join, tell }) {
  let arrivals = 0;

  /** @param {string} token */
  async function arrive(token) {
    const turn = ++arrivals;
    // The address has lost it, and a reload during an outage must not.
    tab.set("link", token);
    tell("Opening your link. This needs a connection to the coach.");
    const linked = await peek(token);
    const key = held();
    const own = key && (await peek(key));
    if (turn !== arrivals) return;
    tab.set("link");
    if (!linked) return tell(own ? `${DEAD} This is the chat that the device already had.` : DEAD);
    // The chat's own key outlasts any link, so it is never swapped for one.
    if (own && own.chat === linked.chat) return tell("That link is to this chat, which is already here.");

    function accept() {
      join(token);
      tell("You opened this chat by a link. Anyone who has the link can read what you write.");
    }
    if (!own) return accept();
    tell("");
    ask({
      title: "Replace the chat on this device?",
      text: `This device already holds another chat, and will forget it. That chat stays on the server, and ${
        own.has_link
          ? "you will need its own link to reach or delete it."
          : "you will no longer be able to reach or delete it. To keep a way back, cancel and make a link for it first."
      }`,
      action: "Replace",
      danger: true,
      run: accept,
    });
  }

  function look() {
    const token = new URLSearchParams(location.hash.slice(1)).get("chat");
    if (token === null) return false;
    history.replaceState(null, "", location.pathname + location.search);
    arrive(token);
    return true;
  }

  addEventListener("hashchange", look);
  if (!look() && tab.get("link")) arrive(tab.get("link"));
}
