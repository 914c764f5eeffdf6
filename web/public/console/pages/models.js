import { el } from "../../lib/dom.js";
import { address, get, send } from "../api.js";
import { form, taskButton } from "../parts/controls.js";
import { count, decimal, moment } from "../parts/formatting.js";
import { layerTabs } from "../parts/layer-tabs.js";
import { badge, card, columns, empty, hint, link, page, row, table } from "../parts/layout.js";
import { region } from "../parts/region.js";
import { tell } from "../parts/toast.js";

/** @returns {Promise<LayerModels[]>} */
const getModels = () => get("api/models");

/** @param {string} name @param {number | null | undefined} old @param {number | null} now */
function scoreRow(name, old, now) {
  const shown = [old, now].map((score) => (typeof score === "number" ? decimal(score) : "n/a"));
  if (typeof old !== "number" || now === null) return [name, ...shown, "–"];
  const change = Math.round(now * 100) - Math.round(old * 100);
  return [
    name,
    ...shown,
    change
      ? badge(`${change > 0 ? "+" : ""}${decimal(change / 100)}`, change > 0 ? "good" : "bad")
      : badge("same"),
  ];
}

/** @param {TrainedModel} model */
function comparison({ against, comparison }) {
  if (!comparison)
    return [
      el(
        "p",
        "note",
        "There were too few chats to test it fairly. Label more chats and retrain, to see how it compares.",
      ),
    ];
  const { chats, sentences, serving, candidate } = comparison;
  return [
    table(
      ["Measure", against ? `#Model ${against}` : "#No earlier model", "#This model", "#Change"],
      [
        scoreRow("Accuracy", serving?.accuracy, candidate.accuracy),
        scoreRow("Cohen’s κ", serving?.kappa, candidate.kappa),
      ],
    ),
    hint(
      `Tested on ${count(sentences, "sentence")} in ${count(chats, "chat")} kept out of both models’ retraining.`,
    ),
  ];
}

/** @type {Page} */
export async function modelsPage(query) {
  const names = (await getModels()).map(({ layer }) => layer);
  const layer = names.find((name) => name === query.get("layer")) ?? names[0] ?? "";
  const models = region(
    async () => (await getModels()).filter((entry) => entry.layer === layer),
    (found) => found.flatMap(draw),
  );

  /** @param {string | null} model */
  async function serve(model) {
    await send("PUT", "api/serving", { layer, model });
    tell(model ? `Model ${model} now labels new messages.` : "Switched back.");
    await models.refresh();
  }

  async function retrain() {
    const { id } = await send("POST", "api/model", { layer });
    tell(`Model ${id} is ready. Nothing changes until you switch to it.`);
    await models.refresh();
  }

  /** @param {TrainedModel} model @param {string | null} serving */
  function trainedCard(model, serving) {
    const { id, by, at, sentences, chats } = model;
    const use =
      id === serving ? badge("Serving", "good") : taskButton("Switch to this model", () => serve(id));
    return el(
      "article",
      "card",
      el("div", "row spread", el("h3", "", `Model ${id}`), use),
      hint(`Trained by ${by} on ${count(sentences, "sentence")} in ${count(chats, "chat")} · ${moment(at)}`),
      ...comparison(model),
    );
  }

  /** @param {LayerModels} models @returns {Child[]} */
  function draw({ serving, base, labelled_chats, trained }) {
    const back = taskButton(base ? "Go back to the base model" : "Stop using this model", () => serve(null));
    const annotate = link("Label more", address("#annotate", { layer }), "button");
    return [
      columns(
        card(
          "Serving now",
          serving
            ? row(
                el("b", "", `Model ${serving}`),
                serving === base ? badge("Base model") : badge("Retrained here", "good"),
              )
            : el("b", "", "No model"),
          hint(
            serving
              ? "It labels each new message. To give imported chats its labels too, run the models on the Data page."
              : "This layer gets no suggestions until you train a model and switch to it.",
          ),
          serving === base ? "" : row(back),
        ),
        card(
          "Retrain",
          el("b", "", `${count(labelled_chats, "chat")} to learn from`),
          hint(
            "A new model adds people’s settled and undisputed labels to what the serving one knows. It can take a minute.",
          ),
          form({ submit: "Retrain", working: "Training…", run: retrain, beside: annotate }),
        ),
      ),
      el("h2", "", "Trained here"),
      ...(trained.length
        ? trained.map((model) => trainedCard(model, serving))
        : [
            empty(
              "No models have been trained here",
              "Correct some labels, settle any disagreements, and then press Retrain.",
            ),
          ]),
    ];
  }

  await models.refresh();
  return page(
    { title: "Models", lead: "Teach a model from people’s labels, compare it, and switch with no restart." },
    layerTabs("#models", names, layer),
    models.node,
  );
}
