// Sets a step's HSV range from the colour at a spot of the picture that goes into the step.

import {cameraPath, explain, patience, send} from "./api.js";
import {rangeAround, sample, toHex, toHsv} from "./colour.js";
import {element, say, setText} from "./dom.js";
import {snapshot} from "./frames.js";
import {inputOf, viewAddress} from "./graph.js";
import {enqueue} from "./writes.js";

const PATCH_SIDE = 5;

/**
 * The median of a small patch, which noise and a nearby edge do not shift.
 * @param {ImageBitmap} picture
 * @param {import("./picture.js").Spot} spot
 */
function colourAt(picture, {x, y}) {
  /** @type {(part: number, whole: number) => number} */
  const start = (part, whole) =>
      Math.max(Math.min(Math.round(part * whole - PATCH_SIDE / 2), whole - PATCH_SIDE), 0);
  const patch =
      new DOMRect(start(x, picture.width), start(y, picture.height), PATCH_SIDE, PATCH_SIDE);
  const pixels = sample(picture, patch, PATCH_SIDE);

  return [0, 1, 2].map((at) => {
    return pixels.map((pixel) => pixel[at]).sort((a, b) => a - b)[pixels.length >> 1];
  });
}

export class Picker {
  /**
   * @param {Camera} camera
   * @param {number} index of the step
   * @param {() => void} aim asks for a spot
   */
  constructor(camera, index, aim) {
    this.camera = camera;
    this.index = index;
    this.button = element("button", {}, "Pick a colour");
    this.swatch = element("span", {class: "swatch", hidden: ""});
    this.note = element("span", {class: "quiet", role: "status"});
    this.error = element("p", {class: "error", role: "alert", hidden: ""});
    this.element =
        element("div", {class: "picker"}, this.button, this.swatch, this.note, this.error);
    this.button.addEventListener("click", aim);
  }

  /** @param {import("./picture.js").Spot} spot */
  pick(spot) {
    enqueue(this, async () => {
      try {
        const {name, chain} = this.camera;
        const jpeg =
            await snapshot(name, viewAddress(chain, inputOf(this.camera, this.index)), patience());
        const picture = await createImageBitmap(jpeg);
        const bgr = colourAt(picture, spot);
        picture.close();

        const path = `${cameraPath(name)}/chain/${chain[this.index]["@id"]}`;
        await send("PATCH", path, rangeAround(toHsv(bgr)));
        this.showPicked(bgr);
      } catch (error) {
        say(this.error, explain(error));
      }
    });
  }

  /** @param {number[]} bgr */
  showPicked(bgr) {
    const [hue, saturation, value] = toHsv(bgr);

    this.swatch.hidden = false;
    this.swatch.style.background = toHex(bgr);
    setText(this.note, `H ${hue}, S ${saturation}, V ${value}`);
    say(this.error, null);
  }
}
