// Fetches a camera's results. An EventSource would too, but it gives up after a refusal.

import {request} from "./api.js";
import {RETRY_MS, sleep, whileSeen} from "./frames.js";
import {isLinkSlow} from "./link.js";

const FPS = 30;
const SLOW_LINK_FPS = 2;

/**
 * Delivers the newest of the lines that arrive together, until the stream ends.
 * @param {ReadableStream<Uint8Array>} stream
 * @param {(results: Results) => void} deliver
 */
async function readEvents(stream, deliver) {
  const reader = stream.getReader();
  const decoder = new TextDecoder();
  let unfinished = "";

  for (let read = await reader.read(); read.value; read = await reader.read()) {
    const lines = decoder.decode(read.value).split("\n");

    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    const newest = lines.filter((line) => line).pop();
    if (newest) {
      deliver(JSON.parse(newest.slice("data: ".length)));
    }
  }
}

/**
 * @param {Element} target which must be on the screen
 * @param {string} camera
 * @param {(results: Results|null) => void} deliver gets null when there is no stream
 * @returns {() => void} ends it for good
 */
export function listen(target, camera, deliver) {
  return whileSeen(target, async (signal) => {
    const fps = isLinkSlow() ? SLOW_LINK_FPS : FPS;
    const path = `cameras/${encodeURIComponent(camera)}/results?fps=${fps}`;

    while (!signal.aborted) {
      // The pictures say what is wrong.
      await request(path, {signal})
          .then(({body}) => body && readEvents(body, deliver))
          .catch(() => {});
      deliver(null);
      await sleep(RETRY_MS);
    }
  }, true);
}
