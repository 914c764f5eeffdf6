// The host page's one script. The chat stays in a frame from our origin; only "ready", "open" and
// "close" cross between the two.
(() => {
  const url = new URL("frame.html", /** @type {HTMLScriptElement} */ (document.currentScript).src);

  // A constructed sheet needs no style-src, and !important on :host beats the page's own.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`
    :host { all: initial !important; }
    button, dialog { position: fixed; z-index: 2147483647; inset: auto 20px 20px auto; border: 0;
      box-shadow: 0 0 0 1px #8884, 0 8px 32px #0004; }
    button { padding: 16px 24px; border-radius: 26px 26px 6px; background: #28594b; color: #fff;
      font: 500 16px/20px -apple-system, "Segoe UI", Roboto, system-ui, sans-serif; cursor: pointer; }
    button:focus-visible { outline: 3px solid #000; box-shadow: 0 0 0 6px #fff; }
    dialog { bottom: 84px; width: 400px; height: min(720px, 100% - 104px); max-width: none;
      max-height: none; padding: 0; border-radius: 20px; overflow: hidden; color-scheme: light dark; }
    dialog:modal { inset: 0; width: 100%; height: 100%; border-radius: 0; }
    iframe { display: block; width: 100%; height: 100%; border: 0; }`);

  const host = document.createElement("stagecoach-chat");
  const root = host.attachShadow({ mode: "open" });
  root.adoptedStyleSheets = [sheet];
  const launcher = root.appendChild(document.createElement("button"));
  const panel = root.appendChild(document.createElement("dialog"));
  const frame = panel.appendChild(document.createElement("iframe"));
  // The way out of a frame that never loads.
  const exit = panel.appendChild(document.createElement("button"));
  const small = matchMedia("(max-width: 520px), (max-height: 520px)");
  exit.textContent = "Close chat";
  panel.ariaLabel = frame.title = "Coach chat";

  /** @param {boolean} open */
  function show(open) {
    launcher.textContent = open ? "Close chat" : "Chat with a coach bot";
    launcher.ariaExpanded = `${open}`;
    panel.close();
    if (!open) return;
    // On a small screen it covers the page, so focus must not wander behind it.
    if (small.matches) panel.showModal();
    else panel.show();
    if (!frame.src) frame.src = url.href;
    else if (exit.hidden) frame.contentWindow?.postMessage("stagecoach:open", url.origin);
  }

  function close() {
    show(false);
    launcher.focus();
  }

  launcher.onclick = () => (panel.open ? close() : show(true));
  exit.onclick = panel.oncancel = close;
  launcher.onkeydown = panel.onkeydown = ({ key }) => {
    if (key === "Escape") close();
  };
  small.onchange = () => show(panel.open);
  addEventListener("message", ({ source, origin, data }) => {
    if (source !== frame.contentWindow || origin !== url.origin) return;
    if (data === "stagecoach:close") close();
    if (data === "stagecoach:ready") {
      exit.hidden = true;
      show(panel.open);
    }
  });

  show(false);
  if (document.body) document.body.append(host);
  else addEventListener("DOMContentLoaded", () => document.body.append(host));
})();
