// What the page remembers. A browser may refuse storage, above all to a page in a frame. The chat
// then still works, and only forgets on a reload.

function area(name) {
  const prefix = `dialogue:${location.pathname}:`; // One host may serve several bots.
  return {
    get(key) {
      try {
        return JSON.parse(window[name].getItem(prefix + key));
      } catch {
        return null;
      }
    },
    set(key, value) {
      try {
        window[name].setItem(prefix + key, JSON.stringify(value));
      } catch {
        // Refused, or full.
      }
    },
  };
}

export const tabStorage = area("sessionStorage");
export const browserStorage = area("localStorage");

export function randomName() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * Whether this tab began with a copy of another's storage, as one that is duplicated or opened
 * from the page does. A reload clears the "open" mark on its way out. A crash doesn't, so where
 * the mark is found, the other tabs are asked whether one of them left it.
 */
export async function isCopiedTab() {
  const tabs = new BroadcastChannel("dialogue-tabs");
  const found = tabStorage.get("open");
  const mark = randomName();
  tabStorage.set("open", mark);
  addEventListener("pageshow", () => tabStorage.set("open", mark));
  addEventListener("pagehide", () => tabStorage.set("open", null));

  return new Promise((resolve) => {
    tabs.onmessage = ({ data }) => {
      if (data.asked === mark) tabs.postMessage({ claimed: mark });
      if (data.claimed === found) resolve(true);
    };
    if (!found) return resolve(false);
    tabs.postMessage({ asked: found });
    setTimeout(resolve, 1500, false);
  });
}
