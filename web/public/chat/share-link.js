// "Continue on another device": making, copying and revoking the chat's secret link.
import { $, $dialog, ask, setText } from "../lib/dom.js";
import { addressOf, peek } from "./follow-link.js";

const OPEN = "This chat has a link, which cannot be shown again. Making a new one ends it.";
const OWN = "This device joined by a link. Making a new one ends the old, and this device carries on.";

/** A frame, or a page without TLS, may be refused the clipboard. @param {HTMLTextAreaElement} box */
async function copy(box) {
  try {
    await navigator.clipboard.writeText(box.value);
  } catch {
    box.focus();
    box.select();
    if (!document.execCommand("copy")) return "The link is selected. Copy it from the box.";
  }
  return "Link copied.";
}

/** @param {CoachChat} chat */
export function openLinking(chat) {
  const dialog = $dialog("linking");
  const box = /** @type {HTMLTextAreaElement} */ ($("address"));
  /** @param {string} news */
  const tell = (news) => setText($("link-news"), news);
  let busy = false;

  function draw() {
    const shown = !!box.value;
    $("link-made").hidden = $("copy").hidden = !shown;
    $("make").hidden = shown;
    $("revoke").hidden = !chat.hasLink;
    setText($("make"), chat.hasLink ? "Make a new link" : "Make a link");
    setText($("link-state"), shown || !chat.hasLink ? "" : chat.byLink ? OWN : OPEN);
  }

  /** @param {boolean} open */
  async function relink(open) {
    tell("");
    const { token } = await chat.request({ type: "link", open });
    // It is shown only once, so it must not be lost to an early Escape.
    if (token && !dialog.open) dialog.showModal();
    box.value = token ? addressOf(token) : "";
    draw();
  }

  $("make").onclick = async () => {
    // A second press would end the link that the first is about to show.
    if (busy) return;
    busy = true;
    try {
      await relink(true);
      $("copy").focus();
      tell("Your link is ready.");
    } catch (problem) {
      tell(`${problem}`);
    }
    busy = false;
  };
  $("copy").onclick = () => {
    tell("");
    copy(box).then(tell);
  };
  $("revoke").onclick = () =>
    ask({
      title: "Revoke the link?",
      text: chat.byLink
        ? "This device joined by that link, so it will be locked out too. Only the device where the chat began will be able to read or delete it, and only if it still has its key. To carry on here, make a new link instead."
        : "The link will stop working, and every device that joined by it will be locked out. This one keeps the chat.",
      action: "Revoke",
      danger: true,
      async run() {
        await relink(false);
        $dialog("confirm").close();
        $("done").focus();
        tell("The link has been revoked.");
      },
    });
  $("done").onclick = () => dialog.close();
  box.onfocus = () => box.select();
  dialog.onclose = () => {
    if (!dialog.open) box.value = "";
  };

  box.value = "";
  tell("");
  draw();
  dialog.showModal();
  // Another tab may have made or revoked a link since this one's welcome.
  const known = chat.hasLink;
  if (chat.token && chat.status === "online")
    peek(chat.token).then((welcome) => {
      if (!welcome || $("link-news").textContent || busy || chat.hasLink !== known) return;
      chat.hasLink = !!welcome.has_link;
      draw();
    });
}
