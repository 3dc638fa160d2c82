// Asks the daemon for its state, every second and after each change, and shows it.

import {cameraPath, explain, get} from "./api.js";
import {showCameras} from "./camera-list.js";
import {CameraPanel} from "./camera.js";
import {byId, setText} from "./dom.js";
import {showOffline, showStatus} from "./footer.js";
import {link} from "./link.js";
import {poll, pollNow} from "./poll.js";
import {withheldViews} from "./privacy.js";
import {offerVideo} from "./video-choice.js";
import {writes, writesFinished} from "./writes.js";

/** @typedef {{status: Status, ops: Op[], cameras: Camera[], controls: Control[]|null}} State */

/** @type {State|null} */
let state = null;
/** @type {CameraPanel|null} */
let panel = null;
let online = false;

/** @param {Camera[]} cameras */
function chosenOf(cameras) {
  return cameras.find(({name}) => `#${name}` === location.hash) ?? cameras.at(0);
}

/**
 * A camera that hangs must not take the rest of the page with it.
 * @param {Camera} camera
 * @returns {Promise<Control[]|null>} null if it does not tell
 */
function readControls(camera) {
  return get(`${cameraPath(camera.name)}/controls`).catch(() => null);
}

/** @returns {Promise<State>} */
async function read() {
  // After a break, the daemon may be another version with other ops.
  const ops = state && online ? state.ops : await get("api/ops");
  const status = await get("api/status");
  const cameras = await get("api/cameras");
  const chosen = chosenOf(cameras);
  const controls = chosen?.source === "device" ? await readControls(chosen) : [];

  return {status, ops, cameras, controls};
}

/** @param {State} state */
function show({status, ops, cameras, controls}) {
  const {backend} = status;
  const chosen = chosenOf(cameras);
  const withheld = chosen ? withheldViews(chosen, status.role) : [];
  const video = offerVideo(status) && online;

  document.title = chosen ? `${chosen.name} · camchain` : "camchain";
  setText(byId("backend"), backend ? `${backend.name}: ${backend.description}` : "no back end yet");
  showStatus(status, online);
  showCameras(cameras, chosen, online);

  if (!chosen || !panel?.suits(chosen, ops, withheld)) {
    const earlier = panel;

    earlier?.close();
    panel = chosen ? new CameraPanel(chosen, ops, withheld) : null;
    if (earlier) {
      panel?.lookAs(earlier, withheld);
    }
    byId("camera").replaceChildren(...panel?.elements ?? ["There are no cameras."]);
  }
  if (chosen) {
    panel?.chooseStreams(chosen, video);
    panel?.update(chosen, controls, online && status.role === "tune");
  }
}

/** @returns {Promise<boolean>} false if the answer was out of date when it came */
async function refresh() {
  const occasion = () => `${writesFinished()} ${location.hash}`;
  const asked = occasion();

  try {
    const answer = await read();
    if (occasion() !== asked) {
      return false;
    }
    state = answer;
    online = true;
    showOffline(null);
  } catch (error) {
    online = false;
    showOffline(explain(error));
  }
  if (state) {
    show(state);
  }
  return true;
}

writes.addEventListener("done", pollNow);
link.addEventListener("change", pollNow);
addEventListener("hashchange", pollNow);
document.addEventListener("visibilitychange", pollNow);
poll(refresh);
