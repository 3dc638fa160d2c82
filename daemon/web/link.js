// Knows whether the link to the daemon is too slow for all that the page would show, by how late
// video arrives.

const LATE_MS = 400;
// One key frame, or a browser that was busy, does not make a slow link.
const LATE_FOR_MS = 500;
// Far more than two clocks drift apart.
const DRIFT = 0.001;

let slow = false;
// How long the link must keep up before it gets more again. Each try that fails disturbs the video.
let probation = 60000;
let timer = 0;

/** Has the event "change". */
export const link = new EventTarget();

export function isLinkSlow() {
  return slow;
}

/** @param {boolean} value */
function setSlow(value) {
  if (slow !== value) {
    slow = value;
    probation *= slow ? 1 : 4;
    link.dispatchEvent(new Event("change"));
  }
}

/** @returns {(captured: number) => void} takes the time of each frame of one stream, in seconds */
export function arrivalMeter() {
  let [least, last, lateSince] = [Infinity, 0, Infinity];

  return (captured) => {
    const now = performance.now();
    const delay = now - captured * 1000;

    least = Math.min(least + (now - last) * DRIFT, delay);
    last = now;
    if (delay - least < LATE_MS) {
      lateSince = Infinity;
    } else if (now - (lateSince = Math.min(lateSince, now)) > LATE_FOR_MS) {
      clearTimeout(timer);
      timer = setTimeout(() => setSlow(false), probation);
      setSlow(true);
    }
  };
}
