// The page's own words, and the language that it shows them in.

const WORDS = {
  en: {
    name: "Chat",
    greeting: "Hello! How can I help?",
    details: "Details",
    reset: "New",
    message: "Message",
    send: "Send",
    token: "Access token",
    connect: "Connect",
    online: "Online",
    offline: "Connecting…",
    locked: "Token needed",
    refused: "That token was refused. Check it and try again.",
    waiting: "Waiting to send",
    latest: "New message ↓",
    up: "This helped",
    down: "This didn't help",
    resetTitle: "Start a new conversation?",
    resetWarning: "This one will be cleared, with its timers and anything unfinished.",
    keep: "Keep this one",
    clear: "Start again",
    outOfScope: "out of scope",
    failed: "Sorry, something went wrong, and that message wasn't answered.",
    interrupted:
      "The answer was cut off. Your request may have gone through, so check before you repeat it.",
    too_large: "That message is too long. Please shorten it.",
    tooLong: (length, limit) => `This message has ${length} characters, and the limit is ${limit}.`,
  },
  ja: {
    name: "チャット",
    greeting: "こんにちは。ご用件をどうぞ。",
    details: "詳細",
    reset: "新規",
    message: "メッセージ",
    send: "送信",
    token: "アクセストークン",
    connect: "接続",
    online: "接続済み",
    offline: "接続中…",
    locked: "トークンが必要",
    refused: "トークンが正しくありません。確認して、もう一度入力してください。",
    waiting: "送信待ち",
    latest: "新着メッセージ ↓",
    up: "役に立った",
    down: "役に立たなかった",
    resetTitle: "新しい会話を始めますか？",
    resetWarning: "今の会話は、タイマーや入力途中の内容も含めて消去されます。",
    keep: "キャンセル",
    clear: "新しく始める",
    outOfScope: "対象外",
    failed: "すみません、問題が起きたため、お返事できませんでした。",
    interrupted:
      "応答が中断されました。処理は済んでいる可能性があるため、送り直す前にご確認ください。",
    too_large: "メッセージが長すぎます。短くしてください。",
    tooLong: (length, limit) =>
      `メッセージが${length}文字あります。${limit}文字以内にしてください。`,
  },
};

// The visitor's languages, best first. `?lang=` goes before the browser's.
const preferred = [new URLSearchParams(location.search).get("lang"), ...navigator.languages]
  .filter(Boolean)
  .map((tag) => tag.split("-")[0].toLowerCase());

export const lang = preferred.find((code) => Object.hasOwn(WORDS, code)) ?? "en";
export const words = WORDS[lang];

/** A setting that the config gives by language, in the best language that it has. */
export function inBestLanguage(setting, botLanguages) {
  const code = [...preferred, "*", ...botLanguages].find((each) => Object.hasOwn(setting, each));
  return setting[code] ?? Object.values(setting)[0];
}

export function translatePage() {
  document.documentElement.lang = lang;
  for (const each of document.querySelectorAll("[data-text]")) {
    each.textContent = words[each.dataset.text];
  }
  for (const each of document.querySelectorAll("[data-label]")) {
    each.setAttribute("aria-label", words[each.dataset.label]);
    if ("placeholder" in each) each.placeholder = words[each.dataset.label];
  }
}
