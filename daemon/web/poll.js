// Decides when the daemon's state is read: every second, and at once when somebody asks.

const POLL_MS = 1000;

/** @type {((value: null) => void)[]} */
let waiting = [];
let wake = () => {};

/**
 * Resolves when the page shows a state that was read after this call, or has failed to read one.
 */
export function pollNow() {
  return new Promise((resolve) => {
    waiting.push(resolve);
    wake();
  });
}

/** @param {() => Promise<boolean>} refresh gives false if it has to be called again */
export async function poll(refresh) {
  for (;;) {
    const served = waiting;

    waiting = [];
    while (!document.hidden && !await refresh()) {
    }
    served.forEach((resolve) => resolve(null));
    if (waiting.length === 0) {
      await new Promise((resolve) => {
        wake = () => resolve(null);
        setTimeout(wake, POLL_MS);
      });
    }
  }
}
