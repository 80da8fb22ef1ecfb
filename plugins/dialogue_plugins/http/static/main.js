// The chat page: this joins its parts.

import { Composer, showNote } from "./composer.js";
import { Connection, takeTokensFromLink } from "./connection.js";
import { Conversation } from "./conversation.js";
import { byId } from "./dom.js";
import { Extensions } from "./extensions.js";
import { announceReply, followLatest, scrollToLatest } from "./scrolling.js";
import { browserStorage, isCopiedTab, tabStorage } from "./storage.js";
import { Transcript } from "./transcript.js";
import { inBestLanguage, translatePage, words } from "./words.js";

translatePage();
const copied = await isCopiedTab();
const connection = new Connection();
const conversation = new Conversation(connection, copied ? null : tabStorage.get("chat"));
const transcript = new Transcript(conversation);
const composer = new Composer();
const extensions = new Extensions(connection, conversation);

function showName(name) {
  document.title = byId("name").textContent = name;
}

function showAbout(about) {
  const setting = (key) => inBestLanguage(about[key], about.languages);
  showName(setting("name") ?? words.name);
  byId("greeting").textContent = setting("greeting") ?? words.greeting;
  byId("greeting").hidden = !byId("greeting").textContent;
  transcript.suggestions = setting("suggestions") ?? [];
  if (!conversation.turns.length) transcript.showChoices();
  composer.longest = about.longest;
  byId("details").hidden = about.visitor;
  showDetails(!about.visitor && browserStorage.get("details") === true);
  about.extensions.forEach((name) => extensions.load(name));
}

function showStatus(status) {
  const locked = status === "locked" || status === "refused";
  const wasLocked = byId("talk").hidden;
  byId("status").textContent = words[locked ? "locked" : status];
  byId("status").className = status;
  byId("talk").hidden = locked;
  byId("login").hidden = !locked;
  if (locked) {
    showNote(status === "refused" ? words.refused : "");
    byId("token").select();
  } else if (wasLocked) {
    byId("token").value = "";
    composer.restore("");
    composer.focus();
  }
}

function showDetails(shown) {
  byId("details").ariaPressed = document.body.classList.toggle("detailed", shown);
}

function say(text, options) {
  conversation.say(text, options);
  scrollToLatest();
}

/** Draw the visitor to a reply that they can't see: in the view, the tab's title and the embed. */
function announce() {
  announceReply();
  if (document.hidden) document.title = `● ${byId("name").textContent}`;
  if (parent !== window) parent.postMessage("dialogue:reply", "*");
}

function askToClear() {
  if (conversation.turns.length) byId("confirm").showModal();
}

connection.onabout = showAbout;
connection.onstatus = (status) => {
  showStatus(status);
  conversation.resume();
};
connection.onmessage = (message) => {
  const known = conversation.turns.some(({ id, answer }) => id === message.id && answer);
  conversation.receive(message);
  if (message.type === "reply" && message.event !== "feedback" && !known) extensions.tell(message);
};
conversation.onchange = (turn) => transcript.show(turn);
conversation.onanswer = ({ text, answer }) => {
  if (answer.text) announce();
  if (answer.code === "too_large") composer.restore(text);
};
composer.onsend = say;
transcript.onchoose = ({ title, payload = title, lang }) => {
  if (payload === "/restart") askToClear();
  else say(payload, { title: title === payload ? undefined : title, lang });
};

byId("details").onclick = () => {
  const shown = byId("details").ariaPressed !== "true";
  browserStorage.set("details", shown);
  showDetails(shown);
};
byId("reset").onclick = askToClear;
byId("confirm").onsubmit = ({ submitter }) => {
  if (submitter.value !== "clear") return;
  extensions.closeSockets();
  conversation.clear();
  transcript.showAll();
};
byId("login").onsubmit = (event) => {
  event.preventDefault();
  showNote("");
  connection.connect([byId("token").value.trim()]);
};
addEventListener("hashchange", () => {
  const tokens = takeTokensFromLink();
  if (tokens) connection.connect(tokens);
});
document.addEventListener("visibilitychange", () => showName(byId("name").textContent));

showName(words.name);
showStatus("offline");
transcript.showAll();
followLatest();
composer.restore(copied ? "" : (tabStorage.get("draft") ?? ""));
// On a phone, focus would raise the keyboard over the greeting.
if (matchMedia("(pointer: fine)").matches && parent === window) composer.focus();
connection.connect(takeTokensFromLink());
