// Puts the chat on another site, behind a button in the corner:
//
//   <script src="https://bot.example.com/embed.js" async></script>
//
// The chat runs in a frame on the bot's own origin, so the site's other scripts can't read it.

(() => {
  const STYLE = `
    button {
      position: fixed; right: 16px; bottom: 16px; z-index: 2147483000;
      display: grid; place-items: center; width: 56px; height: 56px; padding: 0;
      border: 0; border-radius: 50%; background: #3452d4; box-shadow: 0 3px 12px #0004; cursor: pointer;
    }
    button.unread::after {
      content: ""; position: absolute; top: 0; right: 0; width: 12px; height: 12px;
      border: 2px solid #fff; border-radius: 50%; background: #d93025;
    }
    svg { width: 26px; fill: none; stroke: #fff; stroke-width: 2; stroke-linecap: round; stroke-linejoin: round; }
    iframe {
      position: fixed; right: 16px; bottom: 84px; z-index: 2147483000;
      width: min(390px, 100vw - 32px); height: min(620px, 100dvh - 100px);
      border: 0; border-radius: 16px; background: #fff; box-shadow: 0 6px 30px #0005;
    }`;
  const OPEN_ICON =
    "M5 4h14a2 2 0 0 1 2 2v9a2 2 0 0 1-2 2h-9l-5 4v-4a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2z";
  const CLOSE_ICON = "M6 6l12 12M18 6L6 18";

  const script = document.currentScript;
  const lang = script.dataset.lang || document.documentElement.lang || navigator.language;
  const address = new URL(`./?${new URLSearchParams({ lang })}`, script.src);
  const storageKey = `dialogue:${script.src}`;

  const button = document.createElement("button");
  const frame = document.createElement("iframe");
  const [svg, path] = ["svg", "path"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  const host = document.createElement("dialogue-chat");
  const root = host.attachShadow({ mode: "open" }); // Keeps the site's styles and ours apart.

  function show(open) {
    if (open) loadChat();
    frame.hidden = !open;
    button.ariaExpanded = open;
    button.classList.remove("unread");
    path.setAttribute("d", open ? CLOSE_ICON : OPEN_ICON);
  }

  /** Nothing connects until a visitor asks for the chat. It then follows them around the site. */
  function loadChat() {
    if (frame.isConnected) return;
    frame.src = address;
    root.append(frame);
    withStorage((storage) => storage.setItem(storageKey, "used"));
  }

  function withStorage(use) {
    try {
      return use(sessionStorage);
    } catch {
      return null; // The browser refuses storage.
    }
  }

  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLE);
  root.adoptedStyleSheets = [sheet];
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.append(path);
  button.append(svg);
  button.ariaLabel = frame.title = lang.startsWith("ja") ? "チャット" : "Chat";
  button.onclick = () => show(frame.hidden);
  frame.allow = "microphone; autoplay";
  root.append(button);

  addEventListener("message", ({ source, data }) => {
    if (source === frame.contentWindow && data === "dialogue:reply" && frame.hidden) {
      button.classList.add("unread");
    }
  });

  show(false);
  if (withStorage((storage) => storage.getItem(storageKey))) loadChat();
  if (document.body) document.body.append(host);
  else addEventListener("DOMContentLoaded", () => document.body.append(host));
})();
