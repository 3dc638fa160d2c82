// Fetches pictures for as long as somebody can see them. An <img> would play MJPEG too, but it
// tells neither that a stream has ended nor why it was refused, and cannot be closed for certain.

import {explain, Refusal, request} from "./api.js";
import {isLinkSlow, link} from "./link.js";
import {readParts} from "./mjpeg.js";
import {pollNow} from "./poll.js";

export const RETRY_MS = 1000;
// The daemon sends something every second, so this much silence is a dead connection.
export const SILENCE_MS = 15000;
// How long snapshots stand in for a stream before that is tried again.
const STAND_IN_MS = 10000;
// How long a failure waits for the daemon's state before it is shown.
const POLL_WAIT_MS = 3000;

/**
 * @typedef {object} Viewer
 * @property {string} camera
 * @property {string} view as viewAddress() gives it
 * @property {"all"|"glance"|"thumbnail"} need every frame, an exact one now and then, or a small
 * one
 * @property {(picture: ImageBitmap) => void} show the picture is valid during the call
 * @property {(cause: string) => void} fail
 */

// Browsers allow six connections to a host. The two pictures and the results have a stream each,
// and one glance at a time has a fourth; any others make do with snapshots.
let glanceStreams = false;

/**
 * On a slow link, those that do not need all must leave nearly all of it to the video.
 * @param {Viewer} viewer
 * @returns {{fps: number, options: string}}
 */
function wishOf({need}) {
  if (need === "thumbnail") {
    return {fps: 1, options: "&width=320&quality=50"};
  }
  return {fps: need === "all" ? Infinity : isLinkSlow() ? 0.1 : 2, options: ""};
}

/** @param {number} milliseconds */
export function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/**
 * @param {string} camera
 * @param {string} view
 * @param {AbortSignal} signal
 * @param {string} options more of the query
 */
export async function snapshot(camera, view, signal, options = "") {
  const path = `cameras/${encodeURIComponent(camera)}/snapshot.jpg?view=${view}${options}`;
  return (await request(path, {signal})).blob();
}

/**
 * Decodes one JPEG at a time and skips to the newest, so that a slow device never lags.
 * @param {Viewer} viewer
 * @param {AbortSignal} signal
 */
function decoder(viewer, signal) {
  /** @type {Blob|null} */
  let newest = null;
  let busy = false;

  return async (/** @type {Blob} */ jpeg) => {
    newest = jpeg;
    while (newest && !busy) {
      const decoding = createImageBitmap(newest).catch(() => null);
      newest = null;
      busy = true;
      const picture = await decoding;
      busy = false;
      if (picture && !signal.aborted) {
        viewer.show(picture);
      }
      picture?.close();
    }
  };
}

/**
 * Ends when the stream does. Only a refusal is thrown.
 * @param {Viewer} viewer
 * @param {(jpeg: Blob) => void} deliver
 * @param {AbortSignal} signal
 */
async function stream(viewer, deliver, signal) {
  const {camera, view, need} = viewer;
  const {fps, options} = wishOf(viewer);
  const query = `view=${view}${options}${need === "all" ? "" : `&fps=${fps}`}`;
  const glance = need === "glance";

  glanceStreams ||= glance;
  try {
    const path = `cameras/${encodeURIComponent(camera)}/stream.mjpg?${query}`;
    const {body} = await request(path, {signal});
    await (body && readParts(body, deliver));
  } catch (error) {
    if (error instanceof Refusal) {
      throw error;
    }
  } finally {
    glanceStreams &&= !glance;
  }
}

/**
 * Delivers frames for a while, and throws what goes wrong.
 * @param {Viewer} viewer
 * @param {AbortSignal} signal
 */
async function attempt(viewer, signal) {
  const connection = new AbortController();
  const close = () => connection.abort();
  const decode = decoder(viewer, signal);
  let watchdog = setTimeout(close, SILENCE_MS);
  let delivered = false;
  const {fps, options} = wishOf(viewer);
  const deliver = (/** @type {Blob} */ jpeg) => {
    clearTimeout(watchdog);
    watchdog = setTimeout(close, SILENCE_MS);
    delivered = true;
    decode(jpeg);
  };

  signal.addEventListener("abort", close, {signal: connection.signal});
  try {
    if (!(viewer.need === "glance" && glanceStreams)) {
      await stream(viewer, deliver, connection.signal);
    }
    if (delivered) {
      throw new Error("the stream has ended");
    }
    // Also for a browser that does not hand multipart streams to scripts.
    for (const end = performance.now() + STAND_IN_MS; performance.now() < end;) {
      deliver(await snapshot(viewer.camera, viewer.view, connection.signal, options));
      await sleep(1000 / fps);
    }
  } finally {
    clearTimeout(watchdog);
    close();
  }
}

/**
 * @param {Viewer} viewer
 * @param {AbortSignal} signal
 */
async function follow(viewer, signal) {
  while (!signal.aborted) {
    try {
      await attempt(viewer, signal);
    } catch (error) {
      // The view may have become private or lost its step. That is no error: the page closes it.
      if (!signal.aborted) {
        await Promise.race([pollNow(), sleep(POLL_WAIT_MS)]);
      }
      if (!signal.aborted) {
        viewer.fail(explain(error));
        await sleep(RETRY_MS);
      }
    }
  }
}

/**
 * Runs a task while `target` is on the screen of a visible tab, and anew when it is there again.
 * @param {Element} target
 * @param {(signal: AbortSignal) => void} task
 * @param {boolean} followsLink whether it also starts anew when the link turns slow or fast
 * @returns {() => void} ends it for good
 */
export function whileSeen(target, task, followsLink = false) {
  /** @type {AbortController|null} */
  let following = null;
  let onScreen = false;

  const reconsider = () => {
    if (!onScreen || document.hidden) {
      following?.abort();
      following = null;
    } else if (!following) {
      following = new AbortController();
      task(following.signal);
    }
  };
  const restart = () => {
    following?.abort();
    following = null;
    reconsider();
  };
  const observer = new IntersectionObserver((entries) => {
    onScreen = entries[entries.length - 1].isIntersecting;
    reconsider();
  });

  observer.observe(target);
  document.addEventListener("visibilitychange", reconsider);
  if (followsLink) {
    link.addEventListener("change", restart);
  }
  return () => {
    link.removeEventListener("change", restart);
    observer.takeRecords();
    observer.disconnect();
    document.removeEventListener("visibilitychange", reconsider);
    following?.abort();
  };
}

/**
 * Feeds the viewer while `target` can be seen.
 * @param {Element} target
 * @param {Viewer} viewer
 * @returns {() => void} ends it for good
 */
export function watch(target, viewer) {
  return whileSeen(target, (signal) => follow(viewer, signal), viewer.need === "glance");
}
