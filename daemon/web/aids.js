// All that the page knows about particular ops. A step that is not here still gets its controls.

import {HUES} from "./colour.js";
import {BGR} from "./inputs.js";

/**
 * @typedef {object} Aids
 * @property {string} [levels] the option to mark in a histogram of the step's input
 * @property {(step: Step) => import("./inputs.js").Channel[]|undefined} [channels]
 * @property {(option: string, value: Value) => Changes} [entails]
 * @property {(step: Step) => boolean} [picks] whether `low` and `high` bound an HSV range
 * @property {"blobs"|"points"|"values"} [finds] what it may add to the results
 * @property {boolean} [moves] whether a spot of its result is another spot of its input
 * @property {(step: Step, input: Size) => Scales} [scales] of sliders that the options' own ranges
 * do not suit
 *
 * @typedef {Record<string, Partial<import("./inputs.js").Scale>|undefined>} Scales
 */

export const MAX_SIDE = 8192;

/** @type {Record<string, import("./inputs.js").Channel[]|undefined>} */
const SPACES = {
  bgr: BGR,
  hsv: [
    {letter: "H", name: "hue", max: HUES - 1},
    {letter: "S", name: "saturation"},
    {letter: "V", name: "value"},
  ],
  gray: [{letter: "", name: "level"}],
};

/**
 * One space's bounds mean nothing in another, and may not even be allowed there.
 * @param {Value} space
 * @returns {Changes}
 */
function wholeRange(space) {
  const high = SPACES[`${space}`]?.map(({max = 255}) => max);
  if (!high) {
    return {};
  }
  return high.length === 1 ? {low: 0, high: high[0]} : {low: high.map(() => 0), high};
}

/**
 * Sliders keep a picture's sides even, which a loopback in YUV needs.
 * @param {number} most
 */
function side(most) {
  return {min: 2, max: Math.min(most, MAX_SIDE), step: 2};
}

/** @type {Aids["scales"]} */
const anywhere = (_, {width, height}) => ({
  x: {min: 0, max: width - 1},
  y: {min: 0, max: height - 1},
  width: {max: width},
  height: {max: height}
});

/** @type {Aids["scales"]} */
const within = (step, {width, height}) => ({
  x: {max: width - Number(step.width)},
  y: {max: height - Number(step.height)},
  width: side(width - Number(step.x)),
  height: side(height - Number(step.y)),
});

/** @type {Record<string, Aids|undefined>} */
const AIDS = {
  threshold: {levels: "value"},
  in_range: {
    channels: (step) => SPACES[`${step.space}`],
    entails: (option, value) => option === "space" ? wholeRange(value) : {},
    picks: (step) => step.space === "hsv",
  },
  levels: {
    scales: () => ({gain: {min: 0, max: 8, step: 0.01}, offset: {min: -255, max: 255, step: 1}})
  },
  crop: {moves: true, scales: within},
  flip: {moves: true},
  rotate: {moves: true},
  resize: {
    moves: true,
    scales: (_, {width, height}) => ({width: side(2 * width), height: side(2 * height)}),
  },
  undistort: {moves: true},
  fill: {scales: anywhere},
  text: {scales: anywhere},
  select: {finds: "points", scales: () => ({max_count: {max: 10000}})},
  blobs: {finds: "blobs", scales: () => ({min_area: {max: 5000}})},
  plugin: {finds: "values"},
};

/** @param {Step} step */
export function aidsFor(step) {
  return AIDS[step.op] ?? {};
}

/**
 * @param {number} index
 * @returns {View} the picture that goes into the step
 */
export function viewBefore(index) {
  return index === 0 ? "source" : index - 1;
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
 * Whether a spot of one view is the same spot of another.
 * @param {Step[]} chain
 * @param {View[]} views
 */
export function areAligned(chain, ...views) {
  const ends = views.map(
      (view) => view === "source" ? 0 :
          view === "result"       ? chain.length :
                                    view + 1);

  return !chain.slice(Math.min(...ends), Math.max(...ends)).some((step) => aidsFor(step).moves);
}
