// How a camera's pictures are made from each other.

import {aidsFor} from "./aids.js";

/**
 * @param {string} text as the API spells a view
 * @returns {View}
 */
export function parseView(text) {
  return text === "source" ? text : Number(text);
}

/**
 * A reload may shift the steps before the page hears of it, so requests name a step by its id.
 * @param {Step[]} chain
 * @param {View} view
 */
export function viewAddress(chain, view) {
  return typeof view === "number" ? chain[view]["@id"] : view;
}

/**
 * @param {number} index of a step, or the number of steps for the result
 * @returns {View} what it takes in a chain without branches
 */
export function viewBefore(index) {
  return index === 0 ? "source" : index - 1;
}

/**
 * @param {Camera} camera
 * @param {number} index
 * @returns {View} the picture that goes into the step, or its own if it has no `from`
 */
export function inputOf({step_inputs: inputs}, index) {
  return parseView(inputs[index].from ?? `${index}`);
}

/**
 * The view, and those that it is made from.
 * @param {Camera} camera
 * @param {View} view
 * @param {(step: Step) => boolean} passes whether to go on to what a step takes
 */
function ancestry(camera, view, passes) {
  const found = new Set([view === "result" ? parseView(camera.result) : view]);

  // The loop also visits what it adds.
  for (const index of found) {
    if (typeof index === "number" && passes(camera.chain[index])) {
      const {from, others} = camera.step_inputs[index];
      [from, ...others].forEach((text) => text === null || found.add(parseView(text)));
    }
  }
  return found;
}

/**
 * Whether the step's work is in the view.
 * @param {Camera} camera
 * @param {View} view
 * @param {number} index
 */
export function showsStep(camera, view, index) {
  return ancestry(camera, view, () => true).has(index);
}

/**
 * Whether a spot of one view is the same spot of another: both come from one picture, by steps
 * that move no pixels.
 * @param {Camera} camera
 * @param {View} one
 * @param {View} other
 */
export function areAligned(camera, one, other) {
  const [first, second] =
      [one, other].map((view) => ancestry(camera, view, (step) => !aidsFor(step).moves));

  return [...first].some((view) => second.has(view));
}
