// The menu, and the questions that it asks.
import { $, $dialog, ask, save } from "../lib/dom.js";
import { plain } from "../lib/message.js";
import { openLinking } from "./share-link.js";

const RECALL = "Copies already exported cannot be recalled.";

/** @param {string} [provider] */
export const sentTo = (provider) =>
  `Your messages are sent to ${provider}, with emails, phone numbers and links masked. Deleting the chat cannot recall them.`;

/** @param {Message[]} messages */
function download(messages) {
  const parts = messages.map((message) => `${new Date(message.at).toLocaleString()}\n${plain(message)}\n`);
  const text = ["A chat with Stagecoach, a bot. Not medical care.\n", ...parts].join("\n");
  save("stagecoach-chat.txt", "text/plain", text);
}

/** @param {CoachChat} chat @param {() => void} forget */
export function openMenu(chat, forget) {
  const menu = $dialog("menu");
  const research = !chat.research;
  const share = research ? "Share with researchers" : "Make this chat private";
  $("sharing").textContent = share;
  const { llm, provider } = chat;
  const voice = llm ? "Stop using the language model" : "Use a language model";
  $("voicing").textContent = voice;
  $("voice").hidden = !provider;
  // Until they have loaded, the history and the choice are unknown.
  for (const id of ["share", "link", "download"]) $(id).toggleAttribute("disabled", chat.seq < chat.horizon);

  /** @type {Record<string, Question>} */
  const questions = {
    share: {
      title: `${share}?`,
      text: `Researchers will ${research ? "" : "no longer "}be able to read and export this whole chat. ${RECALL}`,
      action: research ? "Share" : "Make private",
      run: () => chat.request({ type: "share", research }),
    },
    voice: {
      title: `${voice}?`,
      text: llm
        ? `The coach will reply from written lines, and nothing more will go to ${provider}.`
        : `An AI model will word the replies, and read this chat so far. ${sentTo(provider)}`,
      action: llm ? "Stop" : "Agree",
      run: () => chat.request({ type: "llm", agree: !llm, llm_provider: provider }),
    },
    forget: {
      title: "Forget on this device?",
      text: `The chat stays on the server, and you will ${
        chat.hasLink ? "need its link" : "no longer be able"
      } to reach or delete it.`,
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
    if (id === "link") openLinking(chat);
    if (id === "download") download(chat.messages);
    if (questions[id]) ask(questions[id]);
  };
  menu.showModal();
}
