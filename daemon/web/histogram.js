// A histogram of a live picture, with levels marked: of grey for one level, of B, G and R for
// three.

import {sample, toGrey} from "./colour.js";
import {element, setText, shape} from "./dom.js";
import {watch} from "./frames.js";
import {BGR} from "./inputs.js";

const LEVELS = 256;
const HEIGHT = 100;
const SAMPLES_A_SIDE = 128;

/** @param {number[]} values */
function tally(values) {
  const counts = Array(LEVELS).fill(0);

  values.forEach((value) => counts[value]++);
  return counts;
}

/**
 * Heights are square roots, so that a plain background does not flatten all else.
 * @param {number[]} values
 */
function outline(values) {
  const counts = tally(values);
  const most = Math.max(...counts, 1);
  const tops = counts.map((count) => HEIGHT * (1 - 0.95 * Math.sqrt(count / most)));
  return `M0 ${HEIGHT}${tops.map((top) => `V${top.toFixed(1)}h1`).join("")}V${HEIGHT}z`;
}

/**
 * The level that parts the values into the two most distinct classes.
 * @param {number[]} values
 */
function otsu(values) {
  const total = values.reduce((sum, value) => sum + value, 0);
  let [count, sum, best, level] = [0, 0, 0, 0];

  tally(values).forEach((here, at) => {
    count += here;
    sum += here * at;
    const spread = (sum * values.length - total * count) ** 2 / (count * (values.length - count));
    if (spread > best) {
      [best, level] = [spread, at];
    }
  });
  return level;
}

export class Histogram {
  /** @type {number[][]} */
  pixels = [];
  /** @type {number[]} */
  levels = [];
  estimates = false;

  /**
   * @param {string} camera
   * @param {string} view as viewAddress() gives it
   */
  constructor(camera, view) {
    this.plot = shape("svg", {
      viewBox: `0 0 ${LEVELS} ${HEIGHT}`,
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": "Histogram of the picture that goes into this step",
    });
    this.caption = element("figcaption", {class: "quiet"}, "Waiting for a picture");
    this.element = element("figure", {class: "histogram"}, this.plot, this.caption);
    this.close = watch(this.element, {
      camera,
      view,
      need: "glance",
      show: (picture) => {
        const whole = new DOMRect(0, 0, picture.width, picture.height);
        this.pixels = sample(picture, whole, SAMPLES_A_SIDE);
        this.draw();
      },
      fail: (cause) => {
        this.pixels = [];
        this.draw();
        setText(this.caption, `No picture: ${cause}`);
      },
    });
  }

  /** @param {Value} value */
  mark(value) {
    this.levels = [value].flat().filter((level) => typeof level === "number").map(Number);
    this.estimates = value === "otsu";
    this.draw();
  }

  draw() {
    const {pixels, estimates} = this;
    const levels = estimates ? [otsu(pixels.map(toGrey))] : this.levels;
    const names = levels.length === BGR.length ? BGR.map(({name}) => name) : ["grey"];
    const planes = names.length === 1 ? [pixels.map(toGrey)] :
                                        names.map((_, at) => pixels.map((pixel) => pixel[at]));
    const bars = planes.map((plane, at) => {
      return shape("path", {class: "bars", "data-channel": names[at], d: outline(plane)});
    });
    const marks = levels.map((level, at) => {
      const x = `${level + 1}`;
      return shape("line", {"data-channel": names[at], x1: x, x2: x, y2: `${HEIGHT}`});
    });

    this.plot.replaceChildren(...bars, ...marks);
    if (pixels.length > 0) {
      const above = pixels.filter((_, i) => levels.every((level, at) => planes[at][i] > level));
      const percent = Math.round(100 * above.length / pixels.length);
      const level = estimates ? `Otsu's level, about ${levels[0]}` : levels.join(", ");
      setText(this.caption, `${percent}% of the input is above ${level}`);
    }
  }
}
