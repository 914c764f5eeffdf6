import { el } from "../../lib/dom.js";
import { device } from "../../lib/storage.js";
import { address, getLayers } from "../api.js";
import { plainButton } from "../parts/controls.js";
import { chosenLayer } from "../parts/layer-tabs.js";
import { empty, page } from "../parts/layout.js";
import { tell } from "../parts/toast.js";
import { commands } from "./commands.js";
import { keyGuide, listenToKeys } from "./keys.js";
import { LabelEditor } from "./label-editor.js";
import { palette } from "./palette.js";
import { QUEUES } from "./queues.js";
import { saveState } from "./save-state.js";
import { choices, progress } from "./toolbar.js";
import { TranscriptView } from "./transcript-view.js";

const HOW =
  "Press a label’s key to label the sentence in focus, or select some words first to mark only those.";

/** What stands in the chat's place when there is none. @param {LabelEditor} editor */
function nothingToDo(editor) {
  if (editor.failure)
    return empty(
      editor.failure,
      "",
      plainButton("Open the queue", () => editor.start()),
    );
  const queue = QUEUES[editor.kind];
  const others = Object.entries(QUEUES)
    .filter(([kind]) => kind !== editor.kind && kind !== "mine")
    .map(([kind, { name }]) => plainButton(`Try “${name}”`, () => editor.chooseQueue(kind)));
  return empty(queue?.empty ?? "", queue?.next ?? "", ...others);
}

/** @type {Page} */
export async function annotatePage(query, { me, signal }) {
  const layers = await getLayers();
  const kind = Object.keys(QUEUES).find((kind) => kind === query.get("queue")) ?? "unsure";
  const blind = me.blind || !!device.get("blind");
  const editor = new LabelEditor({ change: draw, tell }, { layer: chosenLayer(layers, query), kind, blind });
  const transcript = new TranscriptView(editor);
  const resume = () => transcript.takeFocus();
  const run = commands(editor, transcript, layers);
  const top = choices(editor, layers, me, resume);
  const bottom = progress(editor, run.accept, resume);
  const saving = saveState(signal, () => editor.chooseBlind(editor.blind));
  const codebook = Object.assign(el("section", "codebook"), { ariaLabel: "Codebook" });
  const stage = el("div", "stage", el("p", "loading", "Loading…"));
  /** @type {Layer | undefined} */
  let shown;

  function draw() {
    if (signal.aborted) return;
    if (shown !== editor.layer) codebook.replaceChildren(...palette(editor.layer, run.label));
    shown = editor.layer;
    if (!editor.openChat) stage.replaceChildren(nothingToDo(editor));
    else if (!transcript.node.parentNode) stage.replaceChildren(transcript.node);
    for (const part of [top, transcript, bottom]) part.draw();
    const chat = editor.position < 0 ? editor.openChat?.id : undefined;
    const hash = address("#annotate", { layer: editor.layer.name, queue: editor.kind, chat });
    // The hash changes a moment before the router hears of it.
    if (location.hash !== hash && location.hash.startsWith("#annotate")) history.replaceState(null, "", hash);
  }

  listenToKeys(editor, run, signal);
  top.draw();
  editor.start(query.get("chat") ?? undefined, {
    seq: Number(query.get("seq") ?? Number.NaN),
    start: Number(query.get("start")),
  });

  const node = page(
    { title: "Annotate", lead: HOW, tools: [top.blind, saving.state] },
    top.node,
    saving.problem,
    el("div", "label-editor", el("div", "card flush", stage, bottom.node), codebook),
    keyGuide(),
  );
  node.classList.add("annotate");
  return node;
}
