// The state of the config and of the connection, with Save, Revert and logging in.

import {explain, request, send} from "./api.js";
import {byId, say, setText} from "./dom.js";
import {pollNow} from "./poll.js";
import {enqueue} from "./writes.js";

// A read-only file and a driver's refusal have the same status, but this advice would not help.
const FILE_CHANGED = "the config file has changed";
const FILE_CHANGED_ADVICE = "Revert, or mend the file, and then make your changes again.";
const NOTHING_UNSAVED = "No unsaved changes";
const SUPERSEDED = "The config file was reloaded, which dropped the unsaved changes.";

const save = byId("save");
const revert = byId("revert");
const logIn = byId("log-in");

let outcome = NOTHING_UNSAVED;
/** @type {string|null} the first state after the refusal on show, which lasts as long as that */
let refusedWhile = null;

/** @param {string|null} text */
function showRefusal(text) {
  say(byId("refusal"), text);
  refusedWhile = null;
}

/**
 * @param {HTMLElement} button
 * @param {string} path
 * @param {string} done
 */
function postOnClick(button, path, done) {
  const post = async () => {
    try {
      await send("POST", path);
      outcome = done;
      showRefusal(null);
    } catch (error) {
      const cause = explain(error);
      const advice = cause.startsWith(FILE_CHANGED) ? FILE_CHANGED_ADVICE : "";

      outcome = NOTHING_UNSAVED;
      showRefusal(`${button.textContent} failed: ${cause}. ${advice}`);
    }
  };

  // It is sent even while it looks idle: a number typed just before is not known to be unsaved yet.
  button.addEventListener("click", () => enqueue(button, post));
}

postOnClick(save, "api/save", "Saved to the config file");
postOnClick(revert, "api/revert", "Reverted to the config file");

logIn.addEventListener("click", async () => {
  try {
    // No time limit here: the browser holds the request while it asks for the password.
    // It then sends that unasked only within this path's folder, so "api/login" would leave the
    // pictures anonymous.
    await request("login", {});
    pollNow();
  } catch (error) {
    showRefusal(`Not logged in: ${explain(error)}.`);
  }
});

/**
 * @param {Status} status
 * @param {boolean} online
 */
export function showStatus({role, can_log_in: canLogIn, unsaved, superseded, rejected}, online) {
  const tunes = role === "tune";
  const state = `${role} ${unsaved}`;
  // It is the config file or the credentials file, and the reason names it.
  const rejection = "A file was rejected, and the cameras run as before";

  if (unsaved || superseded) {
    outcome = NOTHING_UNSAVED;
  }
  refusedWhile ??= state;
  if (refusedWhile !== state) {
    showRefusal(null);
  }
  say(byId("rejected"), rejected && `${rejection}: ${rejected}`);
  say(byId("superseded"), superseded && tunes ? SUPERSEDED : null);
  setText(byId("saved"), !tunes ? "View only" : unsaved ? "Unsaved changes" : outcome);
  byId("saved").classList.toggle("unsaved", tunes && unsaved);

  logIn.hidden = tunes || !canLogIn;
  for (const button of [save, revert]) {
    button.hidden = !tunes;
    // A button that is really disabled would lose the keyboard's focus.
    button.setAttribute("aria-disabled", `${!unsaved || !online}`);
  }
}

/** @param {string|null} cause */
export function showOffline(cause) {
  say(byId("offline"), cause && `No connection: ${cause}. Trying again…`);
}
