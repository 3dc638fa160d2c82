// The card of a device's own controls.

import {cameraPath} from "./api.js";
import {element, same} from "./dom.js";
import {Field} from "./field.js";
import * as inputs from "./inputs.js";

/**
 * @param {Control} control
 * @param {inputs.Emit} emit
 */
function inputFor(control, emit) {
  switch (control.type) {
    case "boolean":
      return inputs.toggle(control.name, emit);
    case "menu":
      return inputs.menu(control.name, control.menu, emit);
    default:
      return inputs.slider(control.name, control, emit);
  }
}

/**
 * A menu's entry by its text, or by its index where the daemon would not find it by the text: it
 * takes the first match in any case, refuses control characters, and sends "?" for a byte that is
 * not UTF-8.
 * @param {Control["menu"]} menu empty for other controls
 * @param {Value} value
 */
function spell(menu, value) {
  const entry = menu.find((entry) => entry.value === value);
  const first = menu.find(({text}) => text.toLowerCase() === entry?.text.toLowerCase());

  return entry && entry === first && !/[\p{Cc}?]/u.test(entry.text) ? entry.text : value;
}

export class ControlsCard {
  /** @type {Control[]} */
  controls = [];
  /** @type {Field[]} */
  fields = [];
  /** @type {unknown} */
  shape = [];

  /** @param {string} camera */
  constructor(camera) {
    this.path = `${cameraPath(camera)}/controls`;
    this.list = element("div", {class: "columns"});
    this.element = element(
        "section", {class: "card", id: "controls", "aria-label": "Camera controls"},
        element("header", {}, element("h2", {}, "Camera controls")), this.list);
  }

  /**
   * @param {Control[]|null} read null keeps the last ones, and with them the reason for a refusal
   * @param {string[]} unsaved
   * @param {boolean} enabled
   */
  update(read, unsaved, enabled) {
    const controls = this.controls = read ?? this.controls;
    const shape = controls.map((control) => [control.name, control.default]);

    if (!same(shape, this.shape)) {
      this.shape = shape;
      this.fields = controls.map(({name, default: fallback}, index) => new Field({
                                   path: this.path,
                                   name,
                                   help: "",
                                   fallback,
                                   lasts: true,

                                   spell: (value) => spell(this.controls[index]?.menu ?? [], value),
                                 }));
      this.list.replaceChildren(...this.fields.map((field) => field.element));
    }
    this.element.hidden = controls.length === 0;

    controls.forEach((control, index) => {
      const {name, value, type, min, max, step, menu, read_only: readOnly, inactive} = control;
      const field = this.fields[index];

      field.update(
          {value, unsaved: unsaved.includes(name), enabled: enabled && !readOnly && !inactive});
      field.fit([type, min, max, step, menu], (emit) => inputFor(control, emit));
      field.element.title = readOnly ? "Read-only" : inactive ? "Another control overrides it" : "";
    });
  }
}
