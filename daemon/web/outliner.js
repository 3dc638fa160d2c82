// Sets a step's polygon from corners that are chosen in a picture. Nothing is sent before it is
// complete, so a privacy patch stays where it was meanwhile.

import {element, setText} from "./dom.js";

const MIN_CORNERS = 3;
const MAX_CORNERS = 32;

export class Outliner {
  /** @type {import("./picture.js").Spot[]|null} null unless a polygon is being drawn */
  corners = null;
  /** @type {Size|null} of the picture that goes into the step */
  size = null;

  /**
   * @param {number} index of the step
   * @param {(points: number[][]) => void} emit
   * @param {{aim: () => void, redraw: () => void}} actions
   */
  constructor(index, emit, {aim, redraw}) {
    this.index = index;
    this.redraw = redraw;
    this.button = element("button", {class: "draw"});
    this.done = element("button", {class: "primary"}, "Apply");
    this.note = element("span", {class: "quiet", role: "status"});
    this.element = element("div", {class: "outliner"}, this.button, this.done, this.note);

    this.button.addEventListener("click", () => {
      this.show(this.corners ? null : []);
      (this.corners ? aim : redraw)();
    });
    this.done.addEventListener("click", () => {
      emit(this.points);
      this.show(null);
      this.button.focus({preventScroll: true});
      redraw();
    });
    this.show(null);
  }

  /** The corners, in pixels. */
  get points() {
    const {width = 0, height = 0} = this.size ?? {};
    /** @type {(part: number, whole: number) => number} */
    const pixel = (part, whole) => Math.min(Math.floor(part * whole), whole - 1);

    return (this.corners ?? []).map(({x, y}) => [pixel(x, width), pixel(y, height)]);
  }

  /** @param {Size|null} size null where nothing can be drawn */
  update(size) {
    this.size = size;
    this.element.hidden = !size;
    if (!size) {
      this.show(null);
    }
  }

  /** @param {import("./picture.js").Spot} spot */
  pick(spot) {
    this.show([...this.corners ?? [], spot].slice(0, MAX_CORNERS));
    this.redraw();
  }

  /** @param {import("./picture.js").Spot[]|null} corners */
  show(corners) {
    this.corners = corners;
    this.done.hidden = !corners || corners.length < MIN_CORNERS;
    setText(this.button, corners ? "Cancel" : "Draw a polygon");
    setText(
        this.note, corners ? `${corners.length} of ${MIN_CORNERS} to ${MAX_CORNERS} corners` : "");
  }
}
