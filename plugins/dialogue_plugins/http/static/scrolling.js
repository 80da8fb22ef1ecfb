// Keeping the latest reply in view, unless the visitor has scrolled up to read.

import { byId } from "./dom.js";

const NEAR = 40; // Pixels from the bottom that still count as being there.

const log = byId("log");
let following = true;
let settledLayout = "";

const layout = () => `${log.scrollHeight} ${log.clientHeight} ${log.clientWidth}`;

export function scrollToLatest() {
  following = true;
  byId("latest").hidden = true;
  log.scrollTop = log.scrollHeight;
}

/** Point to a reply that has come in below the view. */
export function announceReply() {
  byId("latest").hidden = following;
}

export function followLatest() {
  // A new reply, the keyboard, a rotation and a growing text box all change one of these sizes.
  const observer = new ResizeObserver(() => {
    settledLayout = layout();
    if (following) scrollToLatest();
  });
  observer.observe(log);
  observer.observe(byId("content"));

  log.onscroll = () => {
    if (layout() !== settledLayout) return; // The browser moved it, not the visitor.
    following = log.scrollHeight - log.scrollTop - log.clientHeight < NEAR;
    if (following) byId("latest").hidden = true;
  };
  byId("latest").onclick = scrollToLatest;

  // Safari's keyboard covers the page rather than shrinking it.
  visualViewport.onresize = visualViewport.onscroll = () => {
    const { height, offsetTop, scale } = visualViewport;
    const covered = scale === 1 && height < innerHeight - 1;
    document.body.style.top = covered ? `${offsetTop}px` : "";
    document.body.style.height = covered ? `${height}px` : "";
  };
}
