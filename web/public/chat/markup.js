// Fixed markup: no message ever goes into it.

/** @param {string} path */
export const icon = (path) =>
  `<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d="${path}"/></svg>`;

const cross = icon("M6 6l12 12M18 6 6 18");

export const logo = icon("M4 16h16M7 16a5 5 0 0 1 10 0M12 5v3M5 8l2 2m12-2-2 2");

export const scene = `<svg class="scene" viewBox="0 0 400 130" preserveAspectRatio="xMidYMax slice" aria-hidden="true">
<circle cx="290" cy="58" r="34" fill="var(--sun)"/>
<path d="M0 66Q70 30 170 64T400 56V130H0" fill="var(--far)"/>
<path d="M0 104Q140 96 240 74T400 84V130H0" fill="var(--near)"/>
<path d="M96 130C150 106 276 108 262 95S240 78 290 66C256 78 270 82 286 92S240 112 200 130" fill="var(--road)"/>
<path d="M0 78Q70 74 130 130H0M400 100Q340 104 300 130H400" fill="#28594b"/></svg>`;

export const conversation = `<section id="transcript" aria-label="Conversation" tabindex="0"></section>
<form id="composer">
  <small id="count" role="status"></small>
  <textarea rows="1" dir="auto" aria-label="Your message" aria-describedby="count" placeholder="Your message"
  autocomplete="off" enterkeyhint="send"></textarea>
  <button aria-label="Send">${icon("M12 19V5M6 11l6-6 6 6")}</button>
</form>`;

export const confirm = `<dialog id="confirm" aria-labelledby="title" aria-describedby="text">
  <h2 id="title"></h2><p id="text"></p><p id="problem" class="danger" role="alert"></p>
  <div><button id="no" class="pill">Cancel</button><button id="yes"></button></div>
</dialog>`;

const linking = `<dialog id="linking" aria-labelledby="link-title" aria-describedby="link-risk">
  <h2 id="link-title" tabindex="-1" autofocus>Continue on another device</h2>
  <p id="link-risk">A secret link opens this chat in any browser. <b>Anyone who has it can read, continue or delete
  the chat.</b></p>
  <div id="link-made">
    <label for="address">Your link</label>
    <textarea id="address" rows="3" readonly aria-describedby="link-once"></textarea>
    <small id="link-once">It is shown only this once, so keep it somewhere private.</small>
  </div>
  <p id="link-state"></p>
  <p id="link-news" role="status"></p>
  <div class="buttons">
    <button id="copy" class="pill solid">Copy link</button>
    <button id="make" class="pill solid"></button>
    <button id="revoke" class="pill danger" aria-haspopup="dialog">Revoke link</button>
    <button id="done" class="pill">Close</button>
  </div>
</dialog>`;

/** @param {PlanPart} name @param {string} label @param {string} hint Only an optional part has one. */
const field = (name, label, hint = "") =>
  `<label>${label} <small>${hint}</small><textarea name="${name}" rows="2" maxlength="500" dir="auto"
  ${hint ? "" : "required"}></textarea></label>`;

const editor = `<dialog id="editor" aria-labelledby="edit-title" aria-describedby="edit-text">
<form id="parts" novalidate autocomplete="off">
  <h2 id="edit-title" tabindex="-1" autofocus>Edit your plan</h2>
  <small id="edit-text">The coach will read it back for you to agree.</small>
  ${field("step", "What")}
  ${field("when", "When")}
  ${field("where", "Where", "(optional)")}
  ${field("obstacle", "If", "this gets in the way (optional)")}
  ${field("fallback", "Then", "I will do this (optional)")}
  <p id="missing" class="danger" role="alert"></p>
  <div class="buttons">
    <button id="cancel" type="button" class="pill">Cancel</button><button class="pill solid">Send changes</button>
  </div>
</form>
</dialog>`;

export const markup = `
<aside><p>Change comes in stages.<br><i>Start where you are.</i></p>${scene}</aside>
<div class="app">
<header>
  ${logo}
  <div><h1>Stagecoach</h1><small id="mode" aria-live="polite"></small></div>
  <button id="plan" class="pill" aria-haspopup="dialog">Your plan</button>
  <button id="more" aria-label="Chat options" aria-haspopup="dialog">${icon("M5 7h14M5 12h14M5 17h14")}</button>
  <button id="close" aria-label="Close chat" hidden>${cross}</button>
</header>
<main>
<div id="banner">
  <p id="status" role="status"></p>
  <button id="retry" class="pill">Try now</button><button id="dismiss" aria-label="Dismiss">${cross}</button>
</div>
<section id="start">${scene}
  <h2 id="welcome" tabindex="-1">Let’s talk it through.</h2>
  <p>Weight, eating and activity, at your own pace.</p>
  <ul>
    <li><b>This is a bot, for adults.</b> It is not medical care, and no person is watching. In an emergency, call
    your emergency number.
    <li><b>What is stored.</b> Your messages and their automatic labels stay on the operator’s server until deleted.
    <li><b>Coming back.</b> <span id="key"></span> For a lasting link, choose “Continue on another device” in the menu.
  </ul>
  <form id="voices" hidden><fieldset>
    <legend>First, choose how the coach replies</legend>
    <label><input type="radio" name="voice" id="by-llm" required><span><b>Freely, with an AI language model</b>
    <small id="sent"></small></span></label>
    <label><input type="radio" name="voice"><span><b>From written lines</b>
    <small>It misses your point more often. Nothing goes to a language model.</small></span></label>
  </fieldset></form>
  <div class="consent">
    <button id="private"><b>Start a private chat</b> <small>Left out of research and its exports.</small></button>
    <button id="shared"><b>Start a shared chat</b> <small>Researchers can read and export it. Withdrawing or deleting
    cannot recall copies already exported.</small></button>
  </div>
  <small>You can change your mind later.</small>
</section>
<button id="down" class="skip pill solid">Skip to your message</button>
${conversation}
<button id="up" class="skip pill solid">Skip to the top</button>
</main>
<dialog id="menu" aria-label="Chat options">
  <button id="share">${icon("M2 12q10-13 20 0-10 13-20 0m10-2a2 2 0 1 0 .1 0")}<span id="sharing"></span></button>
  <button id="voice">${icon("M4 5h16v11H9l-5 4z")}<span id="voicing"></span></button>
  <button id="link">${icon("M9 17H3V5h15v3M6 20h3m5-9h7v10h-7z")}Continue on another device</button>
  <button id="download">${icon("M12 4v11m-5-5 5 5 5-5M5 20h14")}Download this chat</button>
  <button id="forget">${icon("M10 4H5v16h5m0-8h10m-4-4 4 4-4 4")}Forget on this device</button>
  <button id="erase" class="danger">${icon("M4 7h16M9 4h6M6 7l1 13h10l1-13")}Delete this chat</button>
  <button>${cross}Close menu</button>
</dialog>
<dialog id="panel" aria-labelledby="heading" closedby="any">
  <div><h2 id="heading">Your plan</h2><button id="back" aria-label="Close your plan">${cross}</button></div>
  <p id="notice" role="status"></p>
  <section id="progress" aria-label="Plan and progress" tabindex="0"></section>
</dialog>
${editor}
${linking}
${confirm}
</div>`;
