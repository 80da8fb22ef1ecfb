// The session and its turns: what to send, when to send it again, and what came back.
//
// A turn has an `id`, and may have:
//   text, title, lang  what the visitor sent; a button shows its title in place of its payload
//   spoken             an extension sends it, not this page
//   interrupts         it was typed while a reply was streaming
//   streamed, answer   the reply so far; then the wire's `reply` or `error`
//   rating, feedbackId a thumb, and the id of its event until the bot has answered that

import { randomName, tabStorage } from "./storage.js";

const TURNS_KEPT = 100;
const WORTH_RETRYING = ["busy", "rate_limited", "store_failed"];
const LONGEST_PAUSE = 8000;

export const metadata = () => ({ timezone: Intl.DateTimeFormat().resolvedOptions().timeZone });

export class Conversation {
  session;
  turns;
  /** Gets a turn that is new or has changed. */
  onchange = () => {};
  /** Gets a turn that has just been answered. */
  onanswer = () => {};

  #connection;
  #inFlight = new Set();
  #setbacks = 0;
  #retry = null;

  constructor(connection, saved) {
    this.#connection = connection;
    this.session = saved?.session ?? randomName();
    this.turns = saved?.turns ?? [];
    this.abandonSpoken();
    this.#save();
  }

  get unanswered() {
    return this.turns.filter((turn) => !turn.answer && !turn.spoken);
  }

  /** Whether unanswered turns are waiting to be sent, rather than for their replies. */
  get stalled() {
    return this.#connection.status !== "online" || this.#setbacks > 0;
  }

  say(text, { title, lang } = {}) {
    const interrupts = this.unanswered.some((turn) => turn.streamed);
    this.#add({ id: randomName(), text, title, lang, interrupts });
    this.#flush();
  }

  rate(turn, rating) {
    Object.assign(turn, { rating, feedbackId: randomName() });
    this.#save();
    this.#flush();
  }

  /** Show an utterance that an extension has sent. */
  addSpoken(id, text) {
    if (!this.#find(id)) this.#add({ id, text, spoken: true });
  }

  /** Stop waiting for the answers to an extension's turns, once its socket has gone. */
  abandonSpoken() {
    for (const { id } of this.turns.filter((turn) => turn.spoken && !turn.answer)) {
      this.addAnswer({ type: "error", id, code: "cancelled" });
    }
  }

  /** Show the wire's `delta`, `reply` or `error`. An answer that has come before is ignored. */
  addAnswer(message) {
    const turn = this.#find(message.id) ?? this.#add({ id: message.id, spoken: true });
    if (turn.answer) return;
    if (message.type === "delta") {
      turn.streamed = (turn.streamed ?? "") + message.text;
      this.onchange(turn);
    } else {
      turn.answer = message;
      this.#save();
      this.onchange(turn);
      this.onanswer(turn);
    }
  }

  clear() {
    this.#send({ type: "cancel" });
    this.#send({ type: "reset" });
    this.session = randomName();
    this.turns = [];
    this.#setbacks = 0;
    this.#save();
    this.#connection.connect(); // The old session's subscription ends with its socket.
  }

  /** Call it when the connection has come or gone. */
  resume() {
    this.#inFlight.clear();
    this.#subscribe();
    this.#flush();
    this.unanswered.forEach((turn) => this.onchange(turn));
  }

  /** Take a message from the page's own socket. */
  receive(message) {
    const { id, type, code } = message;
    if (String(id).startsWith("timer:")) {
      this.addAnswer(message);
      this.#send({ type: "received", id }); // Until this, the bot keeps it for us.
    } else if (id === "subscribe") {
      if (type === "error") setTimeout(() => this.#subscribe(), LONGEST_PAUSE);
    } else if (this.#inFlight.has(id)) {
      if (type !== "delta") this.#inFlight.delete(id);
      if (WORTH_RETRYING.includes(code)) return this.#retryLater(id);
      this.#setbacks = 0;
      const rated = this.turns.find((turn) => turn.feedbackId === id);
      if (rated) {
        delete rated.feedbackId; // Whatever the bot says to a thumb isn't shown.
        this.#save();
      } else if (this.#find(id)) {
        this.addAnswer(message);
      }
      if (type !== "delta") this.unanswered.forEach((turn) => this.onchange(turn));
      this.#flush();
    }
  }

  /** One turn goes at a time, so that a turn which is sent again can't be overtaken. */
  #flush() {
    if (this.#retry) return;
    const unanswered = this.unanswered;
    for (const [place, { id, text, lang, interrupts }] of unanswered.entries()) {
      if (place > 0 && !(interrupts && unanswered[place - 1].streamed)) return;
      this.#sendOnce({ type: "utterance", id, text, lang, stream: true, interrupt: place > 0 });
    }
    if (unanswered.length) return;
    for (const { id, rating, feedbackId } of this.turns.filter((turn) => turn.feedbackId)) {
      this.#sendOnce({
        type: "event",
        id: feedbackId,
        name: "feedback",
        data: { turn: id, rating },
      });
    }
  }

  /** Its id makes it safe to send again after a lost connection. */
  #sendOnce(message) {
    if (!this.#inFlight.has(message.id) && this.#send({ ...message, metadata: metadata() })) {
      this.#inFlight.add(message.id);
    }
  }

  #retryLater(id) {
    delete this.#find(id)?.streamed;
    const pause = Math.min(500 * 2 ** this.#setbacks++, LONGEST_PAUSE);
    this.#retry ??= setTimeout(() => {
      this.#retry = null;
      this.#flush();
    }, pause);
    this.unanswered.forEach((turn) => this.onchange(turn));
  }

  #subscribe() {
    this.#send({ type: "subscribe", id: "subscribe", confirm: true });
  }

  #send(message) {
    return this.#connection.send({ ...message, session: this.session });
  }

  #find(id) {
    return this.turns.findLast((turn) => turn.id === id);
  }

  #add(turn) {
    this.turns.push(turn);
    this.#save();
    this.onchange(turn);
    return turn;
  }

  #save() {
    tabStorage.set("chat", { session: this.session, turns: this.turns.slice(-TURNS_KEPT) });
  }
}
