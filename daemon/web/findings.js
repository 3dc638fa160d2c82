// What the chain finds: as text under the pictures, and as marks on them.

import {aidsFor} from "./aids.js";
import {element, setText} from "./dom.js";
import {listen} from "./events.js";
import {areAligned, inputOf, showsStep} from "./graph.js";

const BLOBS_TOLD = 3;
const NUMBERS_TOLD = 4;
const MAX_MARKS = 20000;
const BOX_COLOUR = "#ffd400";
const POINT_COLOUR = "#ff2bd6";

/**
 * @param {number} total
 * @param {number} listed
 * @param {string} noun
 */
function tellCount(total, listed, noun) {
  return `${total} ${noun}${total === 1 ? "" : "s"}${listed < total ? ` (${listed} listed)` : ""}`;
}

/** @param {Results} results */
function tell({blobs, blobs_total = 0, points, points_total = 0, values = {}}) {
  const parts = [];

  if (blobs) {
    const largest =
        blobs.slice(0, BLOBS_TOLD)
            .map(({area, cx, cy}) => `${area} px at (${cx.toFixed(1)}, ${cy.toFixed(1)})`);
    parts.push(
        tellCount(blobs_total, blobs.length, "blob") + (blobs[0] ? ": " : "") + largest.join(", "));
  }
  if (points) {
    parts.unshift(tellCount(points_total, points.length, "point"));
  }
  for (const [name, value] of Object.entries(values)) {
    const numbers = [value].flat();
    const told =
        numbers.slice(0, NUMBERS_TOLD).map((n) => n === null ? "?" : Number(n.toPrecision(7)));
    parts.push(`${name} ${told.join(", ")}${numbers.length > told.length ? ", …" : ""}`);
  }
  return parts.join(" · ");
}

/**
 * @typedef {(context: CanvasRenderingContext2D, results: Results, scale: Size) => void} Marker
 * @type {Record<string, Marker|undefined>}
 */
const MARKERS = {
  blobs(context, {blobs = []}, scale) {
    context.strokeStyle = BOX_COLOUR;
    context.lineWidth = 2 * devicePixelRatio;
    for (const {x, y, width, height} of blobs) {
      context.strokeRect(
          x * scale.width, y * scale.height, width * scale.width, height * scale.height);
    }
  },
  points(context, {points = []}, scale) {
    const side = Math.max(scale.width, 2 * devicePixelRatio);
    const stride = Math.ceil(points.length / MAX_MARKS);

    context.fillStyle = POINT_COLOUR;
    for (let i = 0; i < points.length; i += stride) {
      const [x, y] = points[i];
      context.fillRect(
          (x + 0.5) * scale.width - side / 2, (y + 0.5) * scale.height - side / 2, side, side);
    }
  },
};

export class Findings {
  /** @type {Results|null} */
  results = null;
  close = () => {};

  /**
   * @param {Camera} camera
   * @param {import("./picture.js").Picture[]} pictures
   */
  constructor(camera, pictures) {
    const finds = camera.chain.map((step) => aidsFor(step).finds ?? "");

    this.camera = camera;
    this.pictures = pictures;
    this.text = element("p");
    this.marking = element("input", {type: "checkbox", checked: ""});
    this.element = element("div", {id: "findings"}, this.text);
    this.element.hidden = !finds.some((kind) => kind);
    if (finds.some((kind) => MARKERS[kind])) {
      this.element.append(element("label", {class: "quiet"}, this.marking, "Mark"));
    }

    this.marking.addEventListener("change", () => this.draw());
    if (!this.element.hidden) {
      this.close = listen(this.element, camera.name, (results) => this.show(results));
    }
  }

  /** @param {Camera} camera */
  update(camera) {
    this.camera = camera;
    this.show(camera.state === "no signal" ? null : this.results);
  }

  /** @param {Results|null} results */
  show(results) {
    this.results = results;
    setText(this.text, results && tell(results) || "No results");
    this.draw();
  }

  draw() {
    for (const picture of this.element.hidden ? [] : this.pictures) {
      const {marks} = picture;

      // Setting the size clears it.
      marks.width = Math.round(marks.clientWidth * devicePixelRatio);
      marks.height = Math.round(marks.clientHeight * devicePixelRatio);
      this.camera.chain.forEach((step, index) => this.mark(picture, step, index));
    }
  }

  /**
   * @param {import("./picture.js").Picture} picture
   * @param {Step} step
   * @param {number} index
   */
  mark({marks, view}, step, index) {
    const marker = MARKERS[aidsFor(step).finds ?? ""];
    const size = this.camera.sizes?.[index];
    const context = marks.getContext("2d");
    const hasOwnMarks = step.draw && showsStep(this.camera, view, index);

    if (marker && size && context && this.results && this.marking.checked && !hasOwnMarks &&
        areAligned(this.camera, view, inputOf(this.camera, index))) {
      marker(
          context, this.results,
          {width: marks.width / size.width, height: marks.height / size.height});
    }
  }
}
