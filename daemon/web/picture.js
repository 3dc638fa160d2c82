// A live picture, in which a spot can be chosen by pointer or by keyboard.

import {element, say, shape} from "./dom.js";
import {watch} from "./frames.js";
import {viewAddress} from "./graph.js";

/** @typedef {{x: number, y: number}} Spot as parts of the width and the height */

/** @type {Record<string, number[]|undefined>} */
const ARROWS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};
const STRIDE = 0.02;
const FINE_STRIDE = 0.002;

/**
 * Stands where the source would be, for a user who may not see it.
 * @param {...Node} caption
 */
export function withheldSource(...caption) {
  const note = "This camera has a privacy patch, so only a user who may tune sees its source.";

  return element(
      "figure", {class: "picture withheld", id: "source-picture"},
      element("figcaption", {}, ...caption), element("p", {}, note));
}

export class Picture {
  /** @type {Spot} */
  spot = {x: 0.5, y: 0.5};
  /** @type {((spot: Spot) => void)|null} */
  pick = null;
  /** @type {View} */
  view = "source";
  close = () => {};

  /**
   * @param {Camera} camera
   * @param {"source"|"result"} view
   * @param {Node} title
   * @param {Node} remark
   */
  constructor(camera, view, title, remark) {
    const keys = element("p", {class: "keys"}, "Arrows move, finely with Shift. Enter picks.");

    this.camera = camera;
    this.name = `The ${view} of ${camera.name}`;
    this.canvas = element("canvas");
    this.marks = element("canvas", {class: "marks"});
    this.polygon =
        shape("svg", {class: "polygon", viewBox: "0 0 1 1", preserveAspectRatio: "none"});
    this.veil = element("p", {class: "veil"});
    this.unpatched = element(
        "span", {class: "unpatched", hidden: ""}, "Unpatched: viewers do not get this picture");
    this.screen = element(
        "div", {class: "screen"}, this.canvas, this.marks, this.polygon,
        element("span", {class: "sight"}), keys, this.veil);
    this.element = element(
        "figure", {class: "picture", id: `${view}-picture`},
        element("figcaption", {}, title, this.unpatched, remark),
        element("div", {class: "well"}, this.screen));

    this.screen.addEventListener("click", (event) => this.click(event));
    this.screen.addEventListener("keydown", (event) => this.press(event));
    this.offer(null);
    this.play(view);
  }

  /** @param {View} view */
  play(view) {
    this.close();
    this.view = view;
    say(this.veil, "Waiting for a picture");
    this.close = watch(this.element, {
      camera: this.camera.name,
      view: viewAddress(this.camera.chain, view),
      glance: false,
      show: (picture) => this.draw(picture),
      fail: (cause) => say(this.veil, `No picture: ${cause}`),
    });
  }

  /** @param {ImageBitmap} picture */
  draw(picture) {
    const {width, height} = picture;

    if (this.canvas.width !== width || this.canvas.height !== height) {
      Object.assign(this.canvas, {width, height});
    }
    this.screen.style.setProperty("--ratio", `${width / height}`);
    this.canvas.getContext("2d")?.drawImage(picture, 0, 0);
    say(this.veil, null);
  }

  /** @param {((spot: Spot) => void)|null} pick takes the chosen spots, if any are wanted */
  offer(pick) {
    const use = pick ? ". Arrow keys move the sight, and Enter picks the spot." : "";

    this.pick = pick;
    this.screen.setAttribute("role", pick ? "application" : "img");
    this.screen.setAttribute("aria-label", this.name + use);
    if (pick) {
      this.screen.tabIndex = 0;
    } else {
      this.screen.removeAttribute("tabindex");
    }
  }

  /** @param {Spot[]} corners of a polygon to draw over the picture */
  outline(corners) {
    const points = corners.map(({x, y}) => `${x},${y}`);
    const dots = points.map((point) => `M${point}h0`).join("");

    this.polygon.replaceChildren(
        shape("polygon", {points: points.join(" ")}), shape("path", {d: dots}));
  }

  /** @param {Spot} spot */
  aim({x, y}) {
    this.spot = {x: Math.min(Math.max(x, 0), 1), y: Math.min(Math.max(y, 0), 1)};
    this.screen.style.setProperty("--x", `${this.spot.x}`);
    this.screen.style.setProperty("--y", `${this.spot.y}`);
  }

  /** @param {MouseEvent} event */
  click({clientX, clientY}) {
    const {left, top, width, height} = this.canvas.getBoundingClientRect();

    this.aim({x: (clientX - left) / width, y: (clientY - top) / height});
    this.pick?.(this.spot);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const arrow = ARROWS[event.key];
    const stride = event.shiftKey ? FINE_STRIDE : STRIDE;

    if (arrow && !event.altKey && !event.metaKey) {
      this.aim({x: this.spot.x + arrow[0] * stride, y: this.spot.y + arrow[1] * stride});
      event.preventDefault();
    } else if (event.key === "Enter" || event.key === " ") {
      this.pick?.(this.spot);
      event.preventDefault();
    }
  }
}
