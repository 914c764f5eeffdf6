// Writes the docs' pictures of real chats, each on a desktop in light and on a phone in dark.
// The console is on a desktop alone. Name "chat", "study" or "console" to write only that one.
import { mkdir, writeFile } from "node:fs/promises";
import { launch, PHONE } from "./browser.js";
import { Researcher } from "./researcher.js";
import { Seeker, STORY } from "./seeker.js";
import { stagecoach } from "./servers.js";
import { studyFile } from "./study.js";
import { pair, Worker } from "./worker.js";

const FOLDER = new URL("../../../docs/images/", import.meta.url);
const HEIGHT = 720;

const server = await stagecoach(studyFile({ turns: 6 }));
const browser = await launch();

const open = (width, options) =>
  browser.newPage({ ...options, viewport: { width, height: HEIGHT }, reducedMotion: "reduce" });
const openDesktop = () => open(1040);
const openPhone = (options) => open(375, { ...PHONE, colorScheme: "dark", ...options });

/** Each gives the desktop's user, and then any phone's. */
const SCENES = {
  async chat() {
    const desktop = await new Seeker(await openDesktop(), server.url).begin();
    await desktop.say("I do fine all day, but I always end up snacking in front of the TV.");
    await desktop.say(STORY);
    await desktop.root.getByRole("figure").last().waitFor();
    const storageState = await desktop.page.context().storageState();
    const phone = await new Seeker(await openPhone({ storageState }), server.url).visit();
    await phone.hasReplies(3);
    return [desktop, phone];
  },

  async study() {
    const { seeker, helper } = await pair(
      new Worker(await openDesktop(), server),
      new Worker(await openDesktop(), server),
    );
    await helper.tell(seeker, "Hello! What would you like to talk about?");
    await seeker.tell(helper, "Evenings. I do fine all day, then I get home and raid the cupboard.");
    await helper.tell(seeker, "So the days already go well. What is different once you are home?");
    await seeker.tell(helper, "I'm worn out, and it's the first quiet moment I get.");
    // The server deals the roles, so the helper moves to the phone only now.
    const storageState = await helper.page.context().storageState();
    const phone = await new Worker(await openPhone({ storageState }), server, helper.participant).visit();
    await phone.box.fill("That quiet matters to you");
    await seeker.root.locator(".waiting").waitFor();
    return [seeker, phone];
  },

  async console() {
    const seeker = await new Seeker(await openDesktop(), server.url).begin("shared");
    await seeker.say("I'd like to lose some weight, but I always end up snacking in the evening.");
    await seeker.say("It's worst when I'm tired. My sister says I should keep biscuits out of the house.");
    await seeker.say("I could try that next week.");
    const page = await browser.newPage({ viewport: { width: 1280, height: HEIGHT } });
    const owner = await new Researcher(page).join(await server.ownerLink(), "Ada");
    await owner.annotate("snacking", "Act");
    await owner.mark("I'd like to lose some weight", "goal");
    await owner.mark("I always end up snacking in the evening", "barrier");
    await owner.label("It's worst when", "barrier");
    await owner.saved();
    return [owner];
  },
};

async function picture({ page }) {
  await page.evaluate(() => document.activeElement.blur());
  return `<img alt="" src="data:image/png;base64,${(await page.screenshot()).toString("base64")}">`;
}

async function write(name) {
  let pictures = "";
  for (const user of await SCENES[name]()) pictures += await picture(user);
  const sheet = await browser.newPage({ viewport: { width: 1600, height: 900 } });
  await sheet.setContent(`<style>
    div { display: inline-flex; align-items: center; gap: 32px; padding: 24px 32px; background: #dfe6da }
    img { border: 1px solid #cfc5b2; border-radius: 14px }
    img + img { border: 6px solid #46514b; border-radius: 34px }
  </style><div>${pictures}</div>`);
  const png = await sheet.locator("div").screenshot();
  if (png.length >= 200_000) throw new Error(`${name}.png is ${png.length} bytes; keep it under 200,000`);
  await mkdir(FOLDER, { recursive: true });
  await writeFile(new URL(`${name}.png`, FOLDER), png);
  console.log(`docs/images/${name}.png: ${png.length} bytes`);
}

try {
  const names = process.argv.slice(2);
  for (const name of names.length ? names : Object.keys(SCENES)) await write(name);
} finally {
  await browser.close();
  await server.stop();
}
