// The WebSocket to the bot: getting in, noticing that it has died, and coming back.

import { tabStorage } from "./storage.js";

const PING_INTERVAL = 5000;
const PATIENCE = 5000; // For any sign of life from the server.
const LONGEST_PAUSE = 5000; // Between attempts to connect.

export class Connection {
  /** "online", "offline", "locked" (it needs a token) or "refused" (the token is wrong). */
  status = "offline";
  onstatus = () => {};
  /** Gets the bot's page.json, before each connection. */
  onabout = () => {};
  onmessage = () => {};

  #token = tabStorage.get("token") ?? "";
  #socket = null;
  #attempt = 0;
  #failures = 0;
  #deadline = null;
  #retry = null;

  constructor() {
    setInterval(() => this.#ping(), PING_INTERVAL);
    // A phone that wakes or changes network has often lost its socket without being told.
    const check = () => (this.#retry ? this.connect() : this.#ping());
    addEventListener("online", check);
    document.addEventListener("visibilitychange", check);
  }

  /** Connect afresh, with the first of these tokens that the server takes. */
  async connect(tokens = [this.#token]) {
    this.#close();
    const attempt = ++this.#attempt;
    try {
      for (const token of tokens) {
        // A refused WebSocket doesn't say why, so ask over HTTP first.
        this.#token = token;
        const response = await fetch(this.#url("page.json"), {
          signal: AbortSignal.timeout(PATIENCE),
        });
        const about = response.ok ? await response.json() : null;
        if (attempt !== this.#attempt) return;
        if (response.status === 401) continue;
        if (!about) return this.#connectLater(tokens);
        tabStorage.set("token", token);
        this.onabout(about);
        return this.#open();
      }
      tabStorage.set("token", "");
      this.#setStatus(this.#token ? "refused" : "locked");
    } catch {
      if (attempt === this.#attempt) this.#connectLater(tokens);
    }
  }

  /** False if it couldn't be sent. */
  send(message) {
    if (this.status !== "online") return false;
    this.#socket.send(JSON.stringify(message));
    this.#ping();
    return true;
  }

  newSocket(path) {
    return new WebSocket(this.#url(path).href.replace(/^http/, "ws"));
  }

  #url(path) {
    const url = new URL(path, location);
    if (this.#token) url.searchParams.set("token", this.#token);
    return url;
  }

  #open() {
    this.#socket = this.newSocket("ws");
    this.#expectSignOfLife();
    this.#socket.onopen = () => {
      this.#heardFromServer();
      this.#failures = 0;
      this.#setStatus("online");
    };
    this.#socket.onmessage = ({ data }) => {
      this.#heardFromServer();
      this.onmessage(JSON.parse(data));
    };
    this.#socket.onclose = () => this.#connectLater();
  }

  #ping() {
    if (this.status === "online" && !this.#deadline) {
      this.#socket.send(JSON.stringify({ type: "ping" }));
      this.#expectSignOfLife();
    }
  }

  #expectSignOfLife() {
    this.#deadline = setTimeout(() => this.#connectLater(), PATIENCE);
  }

  #heardFromServer() {
    clearTimeout(this.#deadline);
    this.#deadline = null;
  }

  #connectLater(tokens) {
    this.#close();
    const pause = Math.min(250 * 2 ** this.#failures++, LONGEST_PAUSE);
    this.#retry = setTimeout(() => this.connect(tokens), pause);
  }

  #close() {
    clearTimeout(this.#deadline);
    clearTimeout(this.#retry);
    if (this.#socket) {
      // On a dead link, closing takes long, so nothing waits for it.
      this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
      this.#socket.close();
    }
    this.#socket = this.#deadline = this.#retry = null;
    if (this.status === "online") this.#setStatus("offline");
  }

  #setStatus(status) {
    this.status = status;
    this.onstatus(status);
  }
}

/**
 * What the token of a `#token=` link may be, and nothing if there is none. A `%` in it may be the
 * token's own or an escape, and the browser escapes a few characters itself.
 */
export function takeTokensFromLink() {
  const written = location.hash.match(/^#token=(.+)/)?.[1];
  if (!written) return undefined;
  history.replaceState(null, "", location.pathname + location.search);
  const unescaped = (escapes) => written.replace(escapes, decodeURIComponent);
  return [...new Set([unescaped(/%(22|3C|3E|60)/g), unescaped(/%[2-7][0-9a-f]/gi), written])];
}
