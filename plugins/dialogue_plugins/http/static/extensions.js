// Scripts that other plugins add to the page, such as the microphone's, and what they are lent.

import { showNote } from "./composer.js";
import { metadata } from "./conversation.js";
import { byId, element, icon } from "./dom.js";
import { lang } from "./words.js";

export class Extensions {
  #connection;
  #conversation;
  #loaded = new Set();
  #sockets = new Set();
  #listeners = [];

  constructor(connection, conversation) {
    this.#connection = connection;
    this.#conversation = conversation;
  }

  async load(name) {
    if (this.#loaded.has(name)) return;
    this.#loaded.add(name);
    const script = await import(`../${name}/main.js`);
    script.default({
      lang,
      icon,
      showNote,
      showHeard,
      addButton: (button) => byId("send").before(Object.assign(button, { type: "button" })),
      openSocket: () => this.#openSocket(name),
      showTurn: (id, text) => {
        showHeard("");
        this.#conversation.addSpoken(id, text);
      },
      showAnswer: (message) => this.#conversation.addAnswer(message),
      onReply: (listener) => this.#listeners.push(listener),
    });
  }

  /** Pass on a reply that came on the page's own socket. */
  tell(reply) {
    for (const listener of this.#listeners) listener(reply);
  }

  closeSockets() {
    for (const socket of this.#sockets) socket.close();
  }

  #openSocket(name) {
    const socket = this.#connection.newSocket(name);
    socket.binaryType = "arraybuffer";
    this.#sockets.add(socket);
    return new Promise((resolve, reject) => {
      socket.addEventListener("open", () => {
        socket.send(
          JSON.stringify({ session: this.#conversation.session, lang, metadata: metadata() }),
        );
        resolve(socket);
      });
      socket.addEventListener("close", () => {
        this.#sockets.delete(socket);
        this.#conversation.abandonSpoken();
        showHeard("");
        reject(new Error(`The server refused /${name}.`));
      });
    });
  }
}

function showHeard(text) {
  byId("heard").replaceChildren(...(text ? [element("p", "bubble heard", text)] : []));
}
