// The card of one step of a chain.

import {aidsFor, MAX_SIDE} from "./aids.js";
import {cameraPath} from "./api.js";
import {element} from "./dom.js";
import {Field} from "./field.js";
import {inputOf, viewAddress, viewBefore} from "./graph.js";
import {Histogram} from "./histogram.js";
import {inputFor, shapeOf} from "./options.js";
import {Outliner} from "./outliner.js";
import {Picker} from "./picker.js";

/**
 * @param {Step} step
 * @param {number} index
 */
export function stepTitle(step, index) {
  return `${index + 1}. ${step.op}${step.name ? ` (${step.name})` : ""}`;
}

/**
 * @param {Step[]} chain
 * @param {View} view
 */
export function viewTitle(chain, view) {
  return typeof view === "number" ? `the picture after ${stepTitle(chain[view], view)}` :
                                    `the ${view}`;
}

export class StepCard {
  /**
   * @param {Camera} camera
   * @param {number} index
   * @param {Op} op
   * @param {View[]} withheld from this user
   * @param {{look: () => void, aim: () => void, redraw: () => void}} actions
   */
  constructor(camera, index, op, withheld, {look, aim, redraw}) {
    const step = camera.chain[index];
    const title = stepTitle(step, index);
    const input = inputOf(camera, index);

    this.index = index;
    this.step = step;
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

    const polygon = this.rows.find(({option}) => option.type === "points")?.field;
    this.outliner =
        polygon ? new Outliner(index, (points) => polygon.change(points), {aim, redraw}) : null;
    if (this.outliner) {
      polygon?.slot.after(this.outliner.element);
    }

    const origin = element("p", {class: "origin"}, `Takes ${viewTitle(camera.chain, input)}`);
    origin.hidden = input === viewBefore(index) || input === index;

    const heading = element(
        "h2", {}, element("span", {class: "number"}, `${index + 1}`), step.op,
        element("span", {class: "quiet"}, step.name ?? ""));
    const parts = [this.histogram, ...this.rows.map(({field}) => field), this.picker];
    this.element = element(
        "section", {class: "card", id: `step-${index}`, "aria-label": title},
        element("header", {}, heading, this.look), origin,
        element("p", {class: "help quiet"}, op.help),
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
      fallback: required || this.aids.needs?.includes(name) ? undefined : fallback,
      entails: (value) => this.aids.entails?.(name, value, this.step) ?? {},
      shown: (value) => name === this.aids.levels && this.histogram?.mark(value),
    });
  }

  /**
   * @param {Camera} camera
   * @param {boolean} enabled
   */
  update(camera, enabled) {
    const step = camera.chain[this.index];
    const earlier = camera.chain.slice(0, this.index).flatMap(({name}) => name ? [name] : []);
    const names = [...new Set(["source", ...earlier])];
    const size = camera.sizes?.[this.index] ?? {width: MAX_SIDE, height: MAX_SIDE};
    const scales = this.aids.scales?.(step, size);
    const unused = this.aids.unused?.(step) ?? [];

    this.step = step;
    this.outliner?.update(enabled && camera.sizes ? size : null);
    for (const {option, field} of this.rows) {
      const unsaved = camera.unsaved.chain[this.index].includes(option.name);
      const context = {names, channels: this.aids.channels?.(step), scale: scales?.[option.name]};

      field.element.hidden = unused.includes(option.name);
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
