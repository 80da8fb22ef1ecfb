// The text box: its draft, its limit, and Enter.

import { byId } from "./dom.js";
import { tabStorage } from "./storage.js";
import { lang, words } from "./words.js";

export function showNote(text) {
  byId("note").textContent = text;
}

export class Composer {
  /** Code points that the bot takes in an utterance. */
  longest = Infinity;
  onsend = () => {};

  #box = byId("text");

  constructor() {
    this.#box.oninput = () => this.#changed();
    this.#box.onkeydown = (event) => {
      // Safari ends the composition before this event, and leaves only the key code to tell.
      const converting = event.isComposing || event.keyCode === 229;
      if (event.key === "Enter" && !event.shiftKey && !converting) {
        event.preventDefault();
        this.#submit();
      }
    };
    byId("talk").onsubmit = (event) => {
      event.preventDefault();
      this.#submit();
    };
    addEventListener("resize", () => this.#fitText());
  }

  /** Put text in the box, unless the visitor has typed something else. */
  restore(text) {
    this.#box.value ||= text;
    this.#changed();
  }

  focus() {
    this.#box.focus({ preventScroll: true });
  }

  get #text() {
    // Half of a surrogate pair, as a cut-off emoji leaves, isn't text that the bot can take.
    return this.#box.value.trim().replace(/\p{Surrogate}/gu, "\ufffd");
  }

  #submit() {
    if (this.#checkLength() && this.#text) {
      this.onsend(this.#text);
      this.#box.value = "";
      this.#changed();
    }
    this.focus();
  }

  #changed() {
    tabStorage.set("draft", this.#box.value);
    this.#checkLength();
    this.#fitText();
  }

  #checkLength() {
    const length = [...this.#text].length;
    const fits = length <= this.longest;
    const counts = [length, this.longest].map((count) => count.toLocaleString(lang));
    showNote(fits ? "" : words.tooLong(...counts));
    this.#box.ariaInvalid = !fits;
    return fits;
  }

  #fitText() {
    // The form keeps its height while the box is measured, or the conversation would jump.
    const [box, form] = [this.#box, byId("talk")];
    form.style.height = `${form.offsetHeight}px`;
    box.style.height = "";
    if (box.value) box.style.height = `${box.scrollHeight + box.offsetHeight - box.clientHeight}px`;
    form.style.height = "";
  }
}
