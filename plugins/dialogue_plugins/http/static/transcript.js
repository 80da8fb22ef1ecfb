// Drawing the conversation: bubbles, thumbs, and the buttons that are on offer.

import { details, withSlotsMarked } from "./details.js";
import { byId, element, icon } from "./dom.js";
import { words } from "./words.js";

const THUMB = "M3 11h4v10H3zM7 11l4-8c2 0 3 1.2 3 3v3h5a2 2 0 0 1 2 2.4l-1.4 8A2 2 0 0 1 17.6 21H7";
const WEB_ADDRESS = /(https?:\/\/[\w.~:/?#@!$&*+,;=%-]*[\w/=#])/;

export class Transcript {
  /** Offered until the visitor has said something. */
  suggestions = [];
  /** Gets the `title`, `payload` and `lang` of a button that was pressed. */
  onchoose = () => {};

  #conversation;
  #articles = new Map();

  constructor(conversation) {
    this.#conversation = conversation;
  }

  showAll() {
    this.#articles.clear();
    byId("turns").replaceChildren();
    this.#conversation.turns.forEach((turn) => this.#draw(turn));
    this.showChoices();
  }

  show(turn) {
    this.#draw(turn);
    this.showChoices();
  }

  /** Only what can be picked now has a button: an old "Yes" could confirm the wrong thing. */
  showChoices() {
    const turns = this.#conversation.turns;
    const choices = turns.length ? offered(turns) : this.suggestions.map((title) => ({ title }));
    const buttons = choices.map((choice) => {
      const button = element("button", "", choice.title);
      // A double click's second half would land on the next question's button.
      button.onclick = ({ detail }) => detail > 1 || this.onchoose(choice);
      return button;
    });
    byId("choices").replaceChildren(...buttons);
  }

  #draw(turn) {
    if (!this.#articles.has(turn.id)) {
      this.#articles.set(turn.id, byId("turns").appendChild(element("article", "")));
    }
    const article = this.#articles.get(turn.id);
    article.ariaBusy = Boolean(turn.streamed && !turn.answer); // Read aloud once, when it is whole.
    article.replaceChildren(...utterance(turn), ...this.#response(turn));
  }

  #response(turn) {
    const { answer, streamed } = turn;
    if (answer?.type === "reply") return [...this.#reply(turn), ...details(answer)];
    const parts = streamed ? [element("p", "bubble bot", streamed)] : [];
    if (answer && answer.code !== "cancelled") {
      parts.push(element("p", "bubble bot error", words[answer.code] ?? words.failed));
    } else if (!answer && !streamed) {
      const waiting = this.#conversation.stalled && !turn.spoken;
      parts.push(waiting ? element("p", "waiting", words.waiting) : element("p", "bubble typing"));
    }
    return parts;
  }

  #reply(turn) {
    const { text, lang } = turn.answer;
    if (!text.trim()) return [];
    const bubble = element("p", "bubble bot", ...withLinks(text));
    bubble.lang = lang;
    return [element("div", "reply", bubble, this.#thumbs(turn))];
  }

  #thumbs(turn) {
    const buttons = ["up", "down"].map((rating) => {
      const button = element("button", rating, icon(THUMB));
      button.ariaLabel = button.title = words[rating];
      button.ariaPressed = turn.rating === rating;
      button.onclick = () => {
        if (turn.rating !== rating) this.#conversation.rate(turn, rating);
        for (const each of buttons) each.ariaPressed = each === button;
      };
      return button;
    });
    return element("div", "thumbs", ...buttons);
  }
}

function utterance({ text, title, answer }) {
  if (!text) return [];
  const parts = title ? [title] : withSlotsMarked(text, answer?.understanding?.slots ?? []);
  return [element("p", "bubble user", ...parts)];
}

function withLinks(text) {
  return text.split(WEB_ADDRESS).map((part, place) => {
    if (place % 2 === 0) return part;
    const link = { href: part, target: "_blank", rel: "noopener noreferrer" };
    return Object.assign(element("a", "", part), link);
  });
}

/** The buttons of the replies since the visitor last spoke, and the options that the bot awaits. */
function offered(turns) {
  const answers = turns
    .slice(
      Math.max(
        0,
        turns.findLastIndex((turn) => turn.text),
      ),
    )
    .map((turn) => turn.answer);
  if (answers.some((answer) => !answer)) return [];
  const choices = new Map();
  for (const answer of answers) {
    const buttons = Array.isArray(answer.data?.buttons) ? answer.data.buttons : [];
    const options = answer === answers.at(-1) ? (answer.expects?.options ?? []) : [];
    for (const button of [...buttons, ...options]) {
      const title = String(button?.title ?? button);
      // A payload such as /book is in no language, so the turn keeps the question's.
      const choice = { title, payload: String(button?.payload ?? title), lang: answer.lang };
      if (!choices.has(title)) choices.set(title, choice);
    }
  }
  return [...choices.values()];
}
