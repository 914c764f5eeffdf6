import { confirm, conversation, logo, scene } from "../chat/markup.js";

/** Fixed markup: no text from a study or a worker ever goes into it. */
export const markup = `
<aside aria-label="Your place in the study">
  <div id="step-list"><p>Thank you for<br><i>lending us your time.</i></p><ol id="steps"></ol></div>
  <section id="brief" aria-label="Your role card" tabindex="0" hidden></section>
  ${scene}
</aside>
<div class="app">
<header>
  ${logo}
  <div><h1 id="study">Research study</h1><small id="mode">Loading…</small></div>
  <button id="finish" class="pill" aria-haspopup="dialog" hidden>Finish</button>
</header>
<main>
<div id="banner">
  <p id="status" role="status"></p>
  <b id="clock" role="timer" hidden></b>
  <button id="retry" class="pill" hidden>Try now</button>
</div>
<div id="crisis" role="alert"></div>
<section id="page"></section>
<div id="room" hidden>
  <div id="tools">
    <div><h2 id="chat" tabindex="-1">Your chat</h2><small id="turns"></small></div>
    <button id="remind" class="plain" aria-haspopup="dialog">Your role</button>
    <button id="report" class="plain" aria-haspopup="dialog">Report</button>
    <button id="withdraw" class="plain" aria-haspopup="dialog">Withdraw</button>
  </div>
  <progress id="meter" aria-label="Turns taken, of the minimum"></progress>
  <p id="enough" class="unseen" role="status"></p>
  ${conversation}
  <div id="over" hidden>
    <h2 id="ended" tabindex="-1">The chat has ended</h2>
    <button id="onward" class="pill solid">Continue</button>
  </div>
</div>
</main>
<dialog id="reminder" aria-label="Your role card" closedby="any"></dialog>
${confirm}
</div>`;
