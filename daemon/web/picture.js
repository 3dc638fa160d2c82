// A live picture, in which a spot can be chosen by pointer or by keyboard.

import {element, say, shape} from "./dom.js";
import {watch} from "./frames.js";
import {viewAddress} from "./graph.js";
import {watchVideo} from "./video.js";

/** @typedef {{x: number, y: number}} Spot as parts of the width and the height */
/** @typedef {"video"|"jpeg"|"thumbnail"} Kind of stream */

/** @type {Record<string, number[]|undefined>} */
const ARROWS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};
const STRIDE = 0.02;
const FINE_STRIDE = 0.002;
// How long MJPEG stands in for a video that has ended, and at first for one that does not play.
const AFTER_END_MS = 3000;
const AFTER_FAILURE_MS = 30000;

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
  /** @type {Kind} */
  preferred = "jpeg";
  /** @type {Kind|null} */
  kind = null;
  videoDue = 0;
  videoFailures = 0;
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
    this.videoDue = this.videoFailures = 0;
    say(this.veil, "Waiting for a picture");
    this.connect(this.preferred);
  }

  /**
   * Call it every second or so, which is when a video that has failed is tried again.
   * @param {Kind} kind
   */
  prefer(kind) {
    const possible = kind === "video" && performance.now() < this.videoDue ? "jpeg" : kind;

    this.preferred = kind;
    if (possible !== this.kind) {
      this.close();
      this.connect(possible);
    }
  }

  /** @param {Kind} kind */
  connect(kind) {
    const viewer = {
      camera: this.camera.name,
      view: viewAddress(this.camera.chain, this.view),
      show: (/** @type {ImageBitmap} */ picture) => {
        this.draw(picture, picture);
        this.reveal(picture);
      },
    };

    this.kind = kind;
    this.close = kind === "video" ? this.connectVideo(viewer) : watch(this.element, {
      ...viewer,
      need: kind === "jpeg" ? "all" : "thumbnail",
      fail: (cause) => say(this.veil, `No picture: ${cause}`),
    });
  }

  /** @param {Pick<import("./video.js").VideoViewer, "camera"|"view"|"show">} viewer */
  connectVideo(viewer) {
    /** @type {(video: HTMLVideoElement) => Size} */
    const sizeOf = (video) => ({width: video.videoWidth, height: video.videoHeight});

    return watchVideo(this.element, {
      ...viewer,
      attach: (video) => this.canvas.after(video),
      resize: (video) => this.reveal(sizeOf(video)),
      detach: (video) => {
        if (video.readyState >= video.HAVE_CURRENT_DATA) {
          this.draw(video, sizeOf(video));
        }
        video.remove();
      },
      fail: (lasting) => {
        const pause = lasting ? AFTER_FAILURE_MS * 2 ** this.videoFailures++ : AFTER_END_MS;

        this.videoDue = performance.now() + pause;
        this.prefer(this.preferred);
      },
    });
  }

  /**
   * @param {CanvasImageSource} picture
   * @param {Size} size
   */
  draw(picture, {width, height}) {
    if (this.canvas.width !== width || this.canvas.height !== height) {
      Object.assign(this.canvas, {width, height});
    }
    this.canvas.getContext("2d")?.drawImage(picture, 0, 0);
  }

  /** @param {Size} size */
  reveal({width, height}) {
    this.screen.style.setProperty("--ratio", `${width / height}`);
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
