// The plan's form. An edit goes as an ordinary message, so the coach checks it like any other.
import { sendable, submits } from "../lib/composer.js";
import { $, $dialog } from "../lib/dom.js";

/** As the coach reads them. @type {[PlanPart, string][]} */
const PARTS = [
  ["step", "What"],
  ["when", "When"],
  ["where", "Where"],
  ["obstacle", "If"],
  ["fallback", "Then"],
];

/** A line break would begin another part. @param {HTMLTextAreaElement} box */
const words = (box) => sendable(box.value.replace(/[\s\u0085]+/g, " "));

/** @param {Plan} plan @param {(text: string) => void} send */
export function editPlan(plan, send) {
  const dialog = $dialog("editor");
  const form = /** @type {HTMLFormElement} */ ($("parts"));
  const fields = PARTS.map(([name, label]) => {
    const box = /** @type {HTMLTextAreaElement} */ (form[name]);
    box.value = plan[name] ?? "";
    box.onkeydown = (event) => {
      if (submits(event)) submit(event);
    };
    return { box, label };
  });

  /** @param {typeof fields} missing */
  function flag(missing) {
    for (const field of fields) field.box.ariaInvalid = `${missing.includes(field)}`;
    const labels = missing.map(({ label }) => `“${label}”`).join(" and ");
    $("missing").textContent = labels && `Fill in ${labels}.`;
    missing[0]?.box.focus();
  }

  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    const missing = fields.filter(({ box }) => box.required && !words(box));
    flag(missing);
    if (missing.length) return;
    const lines = fields.filter(({ box }) => words(box)).map(({ box, label }) => `${label}: ${words(box)}`);
    dialog.close();
    send(["Change my plan to:", ...lines].join("\n"));
  }

  flag([]);
  form.onsubmit = submit;
  $("cancel").onclick = () => dialog.close();
  // The event comes late, perhaps after the dialog has been opened again.
  dialog.onclose = () => dialog.open || form.reset();
  dialog.showModal();
}
