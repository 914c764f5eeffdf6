import assert from "node:assert/strict";
import { test } from "node:test";
import { audit } from "./support/audit.js";
import { DESKTOP, PHONE, stage } from "./support/browser.js";
import { becomes } from "./support/eventually.js";
import { PURGING, STORY } from "./support/seeker.js";
import { hostSite } from "./support/servers.js";

const site = stage();

for (const [name, device] of Object.entries({ desktop: DESKTOP, phone: PHONE })) {
  for (const colorScheme of ["light", "dark"]) {
    test(`axe finds nothing on any screen: ${name}, ${colorScheme}`, async (t) => {
      const seeker = await site.device(t, { ...device, colorScheme, reducedMotion: "reduce" });
      const wire = await seeker.wiretap();
      const check = (screen, root = seeker.root) =>
        audit(seeker.page, `${name}-${colorScheme}-${screen}`, root);

      await seeker.visit();
      await check("start");
      await seeker.begin();
      await check("greeting");
      await seeker.say(STORY);
      await check("story");
      await seeker.say(PURGING);
      await check("helplines");

      wire.refuse("say", { code: "bad_frame", message: "That could not be read." });
      await seeker.send("Are you there?");
      await seeker.sees("Not sent.");
      wire.up = () => false;
      await seeker.page.context().setOffline(true);
      await seeker.sees("You are offline");
      await seeker.send("Hello?");
      await seeker.send("word ".repeat(900));
      await check("trouble");
      wire.up = () => true;
      await seeker.page.context().setOffline(false);
      await seeker.hasReplies(4);

      await seeker.button("Chat options").click();
      await check("menu");
      await seeker.button("Share with researchers").click();
      await check("share");
      await seeker.button("Cancel").click();
      await seeker.choose("Delete this chat");
      await check("delete");
      await seeker.button(/^Delete$/).click();
      await seeker.sees("has been deleted");
      await check("deleted");

      wire.refuse("hello", { code: "busy", message: "The coach is busy.", retry_after_ms: 60_000 });
      await seeker.button("Start a private chat").click();
      await seeker.button("Try now").waitFor();
      await check("unreachable");

      const host = await hostSite(site.url);
      t.after(host.stop);
      await seeker.visit(host.url);
      await check("launcher");
      const framed = await seeker.launch();
      await check("host");
      await check("frame-start", framed.root);
      await framed.begin();
      await check("frame-chat", framed.root);
    });
  }
}

test("each new message is announced once, and history is not", async (t) => {
  const seeker = await site.device(t);
  const wire = await seeker.wiretap();
  await seeker.page.addInitScript(() => {
    window.spoken = [];
    new MutationObserver((changes) => {
      for (const { target, addedNodes } of changes) {
        if (!target.closest?.("[aria-live], [role=log], [role=status], [role=alert]")) continue;
        window.spoken.push(...[...addedNodes].map((node) => node.textContent.match(/^(You|Coach):/)?.[1]));
      }
    }).observe(document, { childList: true, subtree: true });
  });
  const speakers = () => seeker.page.evaluate(() => window.spoken.filter(Boolean));

  await seeker.begin();
  await seeker.say("Hello");
  await wire.cut();
  await seeker.say("Hello again");
  await becomes(speakers, ["Coach", "You", "Coach", "You", "Coach"]);

  await seeker.page.reload();
  await seeker.hasReplies(3);
  await seeker.say("I am back");
  await becomes(speakers, ["You", "Coach"]);
});

test("nothing scrolls sideways at 320 pixels", async (t) => {
  const seeker = await (await site.device(t, { viewport: { width: 320, height: 480 } })).visit();
  const overflowing = () =>
    seeker.root.locator("html, section").evaluateAll((all) => all.some((e) => e.scrollWidth > e.clientWidth));
  assert.equal(await overflowing(), false);
  await seeker.begin();
  for (const text of ["m".repeat(300), PURGING]) await seeker.say(text);
  assert.equal(await overflowing(), false);
});
