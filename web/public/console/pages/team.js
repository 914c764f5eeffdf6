import { ask, el } from "../../lib/dom.js";
import { address, get, send } from "../api.js";
import { copyable, field, form, input, plainButton, select, taskButton, tick } from "../parts/controls.js";
import { titled } from "../parts/formatting.js";
import { badge, card, columns, hint, page, row, table } from "../parts/layout.js";
import { region } from "../parts/region.js";

const ROLES = [
  ["coder", "Coder: only annotates"],
  ["researcher", "Researcher: everything but the team"],
];

/** @param {Member} member */
const status = ({ revoked, joined }) =>
  revoked ? badge("Revoked", "bad") : joined ? badge("Joined", "good") : badge("Invited", "warm");

/** @type {Page} */
export async function teamPage() {
  const invitation = el("div", "stack");
  const list = region(() => get("api/members"), draw);

  /** @param {string} name @param {{ token: string }} answer */
  async function showLink(name, { token }) {
    const node = card(
      `Send this link to ${name}`,
      copyable(new URL(`#join=${token}`, location.href).href),
      hint(
        "It is shown only now. It works once, within 7 days, for whoever opens it. Any earlier link of theirs has stopped working.",
      ),
    );
    node.classList.add("fresh");
    invitation.replaceChildren(node);
    await list.refresh();
    node.querySelector("button")?.focus();
  }

  /** @param {Member} member */
  const revoke = ({ id, name }) =>
    ask({
      title: `Revoke ${name}’s access?`,
      text: "They will be signed out at once. Their labels are kept.",
      action: "Revoke",
      danger: true,
      async run() {
        await send("DELETE", address("api/member", { id }));
        invitation.replaceChildren();
        await list.refresh();
      },
    });

  /** @param {Member} member */
  function access(member) {
    const { id, name, role, revoked } = member;
    const renew = async () => showLink(name, await send("POST", "api/member/link", { id }));
    return row(
      taskButton(revoked ? "Restore" : "New link", renew),
      revoked || role === "owner" ? "" : plainButton("Revoke", () => revoke(member), "button danger"),
    );
  }

  /** @param {Member[]} members @returns {Child[]} */
  function draw(members) {
    const rows = members.map((member) => [
      el("b", "", member.name),
      row(titled(member.role), member.blind ? badge("Always blind") : ""),
      status(member),
      access(member),
    ]);
    return [el("div", "card flush", table(["Name", "Role", "Status", "Access"], rows, "members stacked"))];
  }

  /** @param {FormData} data */
  async function invite(data) {
    const name = `${data.get("name") ?? ""}`;
    await showLink(
      name,
      await send("POST", "api/member", { name, role: data.get("role"), blind: data.has("blind") }),
    );
    inviting.reset();
  }

  const inviting = form(
    { submit: "Make a link", run: invite },
    columns(
      field("Name", input("name", { required: true }), "As it will appear on their labels"),
      field("Role", select("role", ROLES)),
    ),
    tick("Always blind: Annotate never shows them the model’s suggestions", { name: "blind" }),
  );
  await list.refresh();
  return page(
    { title: "Team", lead: "Everyone signs in with a one-time link from you. There are no passwords." },
    card("Invite someone", inviting),
    invitation,
    list.node,
  );
}
