import assert from "node:assert/strict";
import { test } from "node:test";
import { audit } from "./support/audit.js";
import { PHONE, stage } from "./support/browser.js";
import { becomes, focused } from "./support/eventually.js";
import { hostSite, plainSite } from "./support/servers.js";

const site = stage();

async function host(t, options) {
  const visitor = await site.device(t, options);
  const { url, stop } = await hostSite(site.url);
  t.after(stop);
  const requests = [];
  visitor.page.on("request", (request) => requests.push(new URL(request.url())));
  return { visitor: await visitor.visit(url), requests };
}

/** A host page that runs the script `times` times. */
async function plainHost(t, times) {
  const visitor = await site.device(t);
  const script = `<script src="${site.url}embed.js" async></script>`;
  const { url, stop } = await plainSite(
    `<!doctype html><title>A clinic</title>${script.repeat(times)}<p>One`,
  );
  t.after(stop);
  return visitor.visit(url);
}

const launchers = (visitor) => visitor.button("Chat with a coach").count();
const fontSize = (locator) => locator.evaluate((node) => getComputedStyle(node).fontSize);

test("hostile styles and a strict policy change neither the widget nor the page", async (t) => {
  const { visitor, requests } = await host(t);
  const page = await visitor.root.locator("main").boundingBox();
  assert.equal(await fontSize(visitor.button("Chat with a coach")), "16px");
  const ours = requests.filter(({ href }) => href.startsWith(site.url));
  assert.deepEqual(
    ours.map(({ pathname }) => pathname),
    ["/embed.js"],
    "the rest waits for a click",
  );

  const seeker = await (await visitor.launch()).begin();
  await seeker.say("Hello");
  assert.equal(await fontSize(seeker.box), "16px");
  assert.equal((await visitor.root.locator("iframe").boundingBox()).width, 400);
  assert.equal(await fontSize(visitor.root.locator("h1")), "40px");
  assert.deepEqual(await visitor.root.locator("main").boundingBox(), page);
  const origins = [visitor.page.url(), site.url].map((url) => new URL(url).origin);
  assert.deepEqual([...new Set(requests.map(({ origin }) => origin))], origins);

  await Promise.all([visitor.page.waitForEvent("download"), seeker.choose("Download")]);
});

test("the host page can read neither the words nor the token", async (t) => {
  const { visitor } = await host(t);
  await visitor.page.evaluate(() => {
    window.heard = [];
    addEventListener("message", ({ data }) => window.heard.push(data));
  });
  const seeker = await (await visitor.launch()).begin();
  await seeker.say("My secret is marzipan");
  await seeker.button("Close chat").click();

  await becomes(() => visitor.page.evaluate(() => window.heard), ["stagecoach:ready", "stagecoach:close"]);
  const frame = visitor.root.locator("iframe");
  assert.equal(await frame.evaluate((node) => node.contentDocument), null);
  assert.equal(await frame.getAttribute("src"), `${site.url}frame.html`);
  assert.deepEqual(await visitor.stored(), []);
});

test("the keyboard reaches everything, and focus returns on close", async (t) => {
  const { visitor } = await host(t);
  const press = async (...keys) => {
    for (const key of keys) await visitor.page.keyboard.press(key);
  };
  const seeker = await visitor.launch(() => press("Tab", "Tab", "Enter"));
  await focused(seeker.root.locator("#welcome"));
  await press("Tab", "Enter");
  await seeker.hasReplies(1);
  await focused(seeker.box);

  await press("Shift+Tab");
  await focused(seeker.root.locator(".choices button").last());
  await press("Enter");
  await seeker.hasReplies(2);
  await focused(seeker.box);

  const choices = await seeker.root.locator(".choices button").count();
  await press(...Array(choices + 1).fill("Shift+Tab"));
  await focused(seeker.button("This didn't fit"));
  await press("Shift+Tab", "Shift+Tab");
  await focused(seeker.button("Skip to your message"));
  await press("Enter");
  await focused(seeker.box);
  await press("Tab", "Tab");
  await focused(seeker.button("Skip to the top"));
  await press("Enter", "Tab");
  await focused(seeker.button("Chat options"));
  await press("Enter", "Tab", "Tab", "Tab", "Tab", "Enter");
  await seeker.sees("Delete this chat?");
  await focused(seeker.button("Cancel"));
  await press("Escape");
  await focused(seeker.button("Chat options"));

  await press("Escape");
  await focused(visitor.button("Chat with a coach"));
  assert.equal(await visitor.root.locator("iframe").isVisible(), false);
  await press("Enter");
  await focused(seeker.box);
});

test("an embedded chat resumes after the host page reloads", async (t) => {
  const { visitor } = await host(t);
  // The same site on another port: a private window gives a cross-site frame no storage at all.
  await visitor.visit(visitor.page.url().replace("localhost", "127.0.0.1"));
  await (await (await visitor.launch()).begin()).say("Hello");
  await visitor.page.reload();
  await becomes((await visitor.launch()).said, ["Hello"]);
  assert.deepEqual(await visitor.stored(), []);
});

test("on a phone the chat fills the screen, and closes back to the launcher", async (t) => {
  const { visitor } = await host(t, PHONE);
  const seeker = await visitor.launch();
  assert.deepEqual(await visitor.root.locator("iframe").boundingBox(), { x: 0, y: 0, ...PHONE.viewport });
  await seeker.button("Close chat").tap();
  await focused(visitor.button("Chat with a coach"));
});

test("a frame that fails to load can still be closed", async (t) => {
  const { visitor } = await host(t, PHONE);
  await visitor.page.route("**/frame.html", (route) => route.fulfill({ status: 502, body: "Bad gateway" }));
  await visitor.button("Chat with a coach").tap();
  await visitor.root.getByRole("dialog").getByRole("button", { name: "Close chat" }).tap();
  await focused(visitor.button("Chat with a coach"));
});

test("embedded twice, it has one launcher", async (t) => {
  const visitor = await plainHost(t, 2);
  assert.equal(await launchers(visitor), 1);
  await (await visitor.launch()).begin();
});

test("when the host swaps its body, there is one launcher, and an open chat carries on", async (t) => {
  const visitor = await plainHost(t, 1);
  const seeker = await (await visitor.launch()).begin();
  await seeker.box.fill("Half a thought");
  await visitor.page.evaluate(() => document.body.replaceWith(document.createElement("body")));
  // A page that swaps its body often runs its scripts again.
  await visitor.page.addScriptTag({ url: `${site.url}embed.js` });
  assert.equal(await seeker.box.inputValue(), "Half a thought");
  await seeker.tap("I'm thinking about a change");
  await seeker.button("Close chat").click();
  await becomes(() => launchers(visitor), 1);
});

test("when the host replaces its whole document, the launcher comes back", async (t) => {
  const visitor = await plainHost(t, 1);
  await visitor.launch();
  await visitor.page.evaluate(() => {
    document.documentElement.innerHTML = "<p>Two";
  });
  await becomes(() => launchers(visitor), 1);
  await visitor.page.evaluate(() => document.documentElement.replaceWith(document.createElement("html")));
  await becomes(() => launchers(visitor), 1);
  await (await visitor.launch()).begin();
});

const OUTAGES = {
  "the proxy answers 502": ["**/frame.html", (route) => route.fulfill({ status: 502, body: "Bad gateway" })],
  "nothing answers": ["**/frame.html", (route) => route.abort("connectionrefused")],
  "a script is lost": ["**/lib/chat.js", (route) => route.abort()],
};

for (const [name, [files, fail]] of Object.entries(OUTAGES)) {
  test(`first opened while ${name}, it says so and then recovers by itself`, async (t) => {
    const { visitor } = await host(t, { ...PHONE, colorScheme: "dark" });
    const entries = () => visitor.page.evaluate(() => history.length);
    const before = await entries();
    await visitor.page.route(files, fail);
    await visitor.button("Chat with a coach").tap();
    await visitor.sees("Cannot connect to the coach. Still trying.");
    await audit(visitor.page, "host-outage");

    await visitor.page.unrouteAll();
    const seeker = await visitor.launch(() => visitor.root.locator("iframe").waitFor());
    await focused(seeker.root.locator("#welcome"));
    await seeker.begin();
    assert.equal(await entries(), before, "the host's Back button is left alone");
  });
}
