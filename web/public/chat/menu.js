import { $, el } from "../lib/dom.js";
import { plain } from "../lib/message.js";

const RECALL = "Copies already exported cannot be recalled.";

/** @param {Question} question */
function ask({ title, text, action, danger, run }) {
  const dialog = /** @type {HTMLDialogElement} */ ($("confirm"));
  $("title").textContent = title;
  $("text").textContent = text;
  $("problem").textContent = "";
  $("yes").textContent = action;
  $("yes").className = danger ? "pill solid danger" : "pill solid";
  $("no").onclick = () => dialog.close();
  $("yes").onclick = async () => {
    try {
      await run();
      dialog.close();
    } catch (problem) {
      $("problem").textContent = `${problem}`;
    }
  };
  dialog.showModal();
}

/** @param {Message[]} messages */
function download(messages) {
  const parts = messages.map((message) => `${new Date(message.at).toLocaleString()}\n${plain(message)}\n`);
  const file = new Blob([["A chat with Stagecoach, a bot. Not medical care.\n", ...parts].join("\n")]);
  const href = URL.createObjectURL(file);
  Object.assign(el("a", ""), { href, download: "stagecoach-chat.txt" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}

/** @param {import("./chat.js").Chat} chat @param {() => void} forget */
export function openMenu(chat, forget) {
  const menu = /** @type {HTMLDialogElement} */ ($("menu"));
  const research = !chat.research;
  const share = research ? "Share with researchers" : "Make this chat private";
  $("sharing").textContent = share;
  // Until they have loaded, the history and the choice are unknown.
  for (const id of ["share", "download"]) $(id).toggleAttribute("disabled", chat.seq < chat.horizon);

  /** @type {Record<string, Question>} */
  const questions = {
    share: {
      title: `${share}?`,
      text: `Researchers will ${research ? "" : "no longer "}be able to read and export this whole chat. ${RECALL}`,
      action: research ? "Share" : "Make private",
      run: () => chat.request({ type: "share", research }),
    },
    forget: {
      title: "Forget on this device?",
      text: "The chat stays on the server, and you will no longer be able to reach or delete it.",
      action: "Forget",
      danger: true,
      run: forget,
    },
    erase: {
      title: "Delete this chat?",
      text: `Your messages and their labels will be deleted from the server for good. ${RECALL}`,
      action: "Delete",
      danger: true,
      run: () => chat.request({ type: "erase" }),
    },
  };
  menu.onclick = ({ target }) => {
    const id = /** @type {Element} */ (target).closest("button:enabled")?.id ?? "";
    menu.close();
    if (id === "download") download(chat.messages);
    if (questions[id]) ask(questions[id]);
  };
  menu.showModal();
}
