// What the bot made of a turn, for its author: labels, slots, failures and timings.

import { element } from "./dom.js";
import { words } from "./words.js";

export function withSlotsMarked(text, slots) {
  const characters = [...text]; // Offsets count code points.
  const parts = [];
  let done = 0;
  for (const { start, end } of [...slots].sort((a, b) => a.start - b.start)) {
    if (start < done) continue;
    parts.push(characters.slice(done, start).join(""));
    parts.push(element("mark", "", characters.slice(start, end).join("")));
    done = end;
  }
  return [...parts, characters.slice(done).join("")];
}

export function details({ source, understanding, errors = [], timings = {} }) {
  const times = Object.entries(timings).map(
    ([stage, ms]) => `${stage} ${ms.toFixed(ms < 10 ? 2 : 0)} ms`,
  );
  const spans = (texts) => texts.map((text) => element("span", "", text));
  return [
    element(
      "div",
      "row detail",
      chip("", source),
      ...labels(understanding),
      ...slots(understanding),
    ),
    element("div", "row detail failure", ...spans(errors)),
    element("div", "row detail timings", ...spans(times)),
  ];
}

function labels({ labels, in_scope }) {
  const chips = Object.entries(labels)
    .sort(([a], [b]) => (b === "intent") - (a === "intent"))
    .map(([task, { name, confidence }]) =>
      chip("label", `${task}: ${name} ${Math.round(confidence * 100)}%`),
    );
  return chips.length && !in_scope ? [...chips, chip("", words.outOfScope)] : chips;
}

function slots({ slots }) {
  return slots.map(({ name, text, value }) => {
    const meaning = value === null || String(value) === text ? "" : ` → ${JSON.stringify(value)}`;
    return chip("slot", `${name}: ${text}${meaning}`);
  });
}

function chip(kind, text) {
  return element("span", `chip ${kind}`, text);
}
