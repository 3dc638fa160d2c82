// The card of one step of a chain.

import {aidsFor, MAX_SIDE, viewAddress, viewBefore} from "./aids.js";
import {cameraPath} from "./api.js";
import {element} from "./dom.js";
import {Field} from "./field.js";
import {Histogram} from "./histogram.js";
import {inputFor, shapeOf} from "./options.js";
import {Picker} from "./picker.js";

/**
 * @param {Step} step
 * @param {number} index
 */
export function stepTitle(step, index) {
  return `${index + 1}. ${step.op}${step.name ? ` (${step.name})` : ""}`;
}

export class StepCard {
  /**
   * @param {Camera} camera
   * @param {number} index
   * @param {Op} op
   * @param {View[]} withheld from this user
   * @param {{look: () => void, aim: () => void}} actions
   */
  constructor(camera, index, op, withheld, {look, aim}) {
    const step = camera.chain[index];
    const title = stepTitle(step, index);
    const input = viewBefore(index);

    this.index = index;
    this.aids = aidsFor(step);
    this.histogram = this.aids.levels && !withheld.includes(input) ?
        new Histogram(camera.name, viewAddress(camera.chain, input)) :
        null;
    this.picker = this.aids.picks ? new Picker(camera, index, aim) : null;
    this.look =
        element("button", {class: "look", "aria-label": `Show the picture after ${title}`}, "Show");
    this.look.hidden = withheld.includes(index);
    this.look.addEventListener("click", look);

    const path = `${cameraPath(camera.name)}/chain/${step["@id"]}`;
    const options = [...step.parameters ?? [], ...op.options.filter(({type}) => type !== "group")];
    this.rows = options.map((option) => ({option, field: this.fieldFor(option, path)}));

    const heading = element(
        "h2", {}, element("span", {class: "number"}, `${index + 1}`), step.op,
        element("span", {class: "quiet"}, step.name ?? ""));
    const parts = [this.histogram, ...this.rows.map(({field}) => field), this.picker];
    this.element = element(
        "section", {class: "card", id: `step-${index}`, "aria-label": title},
        element("header", {}, heading, this.look), element("p", {class: "help quiet"}, op.help),
        ...parts.flatMap((part) => part ? [part.element] : []));
  }

  /**
   * @param {Option} option
   * @param {string} path
   */
  fieldFor({name, help, required, default: fallback, file_only: fileOnly}, path) {
    return new Field({
      path,
      name,
      help: fileOnly ? `${help}; only the config file can change it` : help,
      fallback: required ? undefined : fallback,
      entails: (value) => this.aids.entails?.(name, value) ?? {},
      shown: (value) => name === this.aids.levels && this.histogram?.mark(value),
    });
  }

  /**
   * @param {Camera} camera
   * @param {boolean} enabled
   */
  update(camera, enabled) {
    const step = camera.chain[this.index];
    const names = camera.chain.slice(0, this.index).flatMap(({name}) => name ? [name] : []);
    const size = camera.sizes?.[this.index] ?? {width: MAX_SIDE, height: MAX_SIDE};
    const scales = this.aids.scales?.(step, size);

    for (const {option, field} of this.rows) {
      const unsaved = camera.unsaved.chain[this.index].includes(option.name);
      const context = {names, channels: this.aids.channels?.(step), scale: scales?.[option.name]};

      field.update({value: step[option.name], unsaved, enabled: enabled && !option.file_only});
      field.fit(shapeOf(option, context), (emit) => inputFor(option, context, emit));
    }
    if (this.picker) {
      this.picker.element.hidden = !(enabled && this.aids.picks?.(step));
    }
  }

  get picks() {
    return this.picker !== null && !this.picker.element.hidden;
  }

  close() {
    this.histogram?.close();
  }
}
