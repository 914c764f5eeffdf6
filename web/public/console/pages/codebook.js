import { ask, el } from "../../lib/dom.js";
import { address, getLayers, send } from "../api.js";
import { plainButton } from "../parts/controls.js";
import { spaced, titled } from "../parts/formatting.js";
import { badge, facts, link, page, row } from "../parts/layout.js";
import { region } from "../parts/region.js";
import { tell } from "../parts/toast.js";
import { labelHue, tag } from "../spans/marks.js";
import { layerForm } from "./layer-form.js";

const LEAD =
  "Layers are independent, and their spans may overlap. Every layer also takes “none”: looked at, and no label applies.";

/** @param {Layer} layer @param {() => void} edit @param {() => void} remove */
function layerCard(layer, edit, remove) {
  const { name, about, own, seeker_only, describes, labels } = layer;
  const heading = row(
    el("h2", "", titled(name)),
    own ? badge("Your team’s", "good") : "",
    seeker_only ? badge("Seeker only") : "",
    describes ? badge(`Where ${spaced(describes.layer)} is ${spaced(describes.label)}`) : "",
  );
  const tools = row(
    own ? plainButton("Edit", edit) : "",
    own ? plainButton("Remove", remove) : "",
    link("Annotate", address("#annotate", { layer: name, queue: own ? "fresh" : "" }), "button"),
  );
  return el(
    "section",
    "card meanings",
    el("div", "row spread", heading, tools),
    el("p", "muted", about),
    facts(
      labels.map((label) => [
        tag({ text: spaced(label.name), title: "", kind: "person", hue: labelHue(layer, label.name) }),
        label.about,
      ]),
    ),
  );
}

/** @type {Page} */
export async function codebookPage() {
  const editor = el("div", "stack");
  const add = plainButton("Add a layer", () => edit(), "button solid");
  const list = region(getLayers, (layers) => {
    const ownFirst = [...layers].sort((a, b) => Number(b.own) - Number(a.own));
    return ownFirst.map((layer) =>
      layerCard(
        layer,
        () => edit(layer),
        () => remove(layer),
      ),
    );
  });

  /** @param {string} [saved] */
  async function close(saved) {
    if (saved) {
      await list.refresh();
      tell(`The layer “${saved}” is saved.`);
    }
    editor.replaceChildren();
    add.focus();
  }

  /** @param {Layer} [layer] */
  function edit(layer) {
    editor.replaceChildren(layerForm(layer, close));
    editor.querySelector("input")?.focus();
  }

  /** @param {Layer} layer */
  function remove({ name }) {
    ask({
      title: `Remove the layer “${titled(name)}”?`,
      text: "Everyone’s labels in it go from every chat, with its settlements and its models. This cannot be undone, so export first if you may want them.",
      action: "Remove",
      danger: true,
      async run() {
        await send("DELETE", address("api/layer", { layer: name }));
        await list.refresh();
        tell(`The layer “${titled(name)}” is removed.`);
      },
    });
  }

  await list.refresh();
  return page({ title: "Codebook", lead: LEAD, tools: [add] }, editor, list.node);
}
