// One setting: its input, its marks, and what the daemon said to the last change.

import {explain, send} from "./api.js";
import {element, same, say} from "./dom.js";
import {enqueue, isWriting} from "./writes.js";

/**
 * @typedef {object} Setting
 * @property {string} path where its changes go
 * @property {string} name
 * @property {string} help
 * @property {Value|undefined} fallback its default, if it has one; null if it may be left unset
 * @property {boolean} [lasts] whether a value outlasts its setting, so that a reset has to set one
 * @property {(value: Value) => Value} [spell] gives a value as the config file should have it
 * @property {(value: Value) => Changes} [entails] what has to change along with it
 * @property {(value: Value) => void} [shown] follows the value on the screen
 */

/** @type {Node|null} the slider that a pointer holds */
let pressed = null;
addEventListener("pointerdown", ({target}) => {
  pressed = target instanceof HTMLInputElement && target.type === "range" ? target : null;
});
for (const type of ["pointerup", "pointercancel", "blur"]) {
  addEventListener(type, () => pressed = null);
}

export class Field {
  /** @type {Value} the daemon's value */
  value = null;
  /** @type {import("./inputs.js").Input|null} */
  input = null;
  /** @type {unknown} */
  shape = null;
  /** Whether `value` has been read since the field was last used. */
  settled = true;

  /** @param {Setting} setting */
  constructor(setting) {
    const {name, help} = setting;
    const label = `Reset ${name} to its default`;

    this.setting = setting;
    this.mark = element("span", {class: "mark", hidden: ""}, "unsaved");
    this.reset = element("button", {class: "reset", title: label, "aria-label": label}, "↺");
    this.slot = element("div", {class: "input"});
    this.error = element("p", {class: "error", role: "alert", hidden: ""});
    this.element = element(
        "fieldset", {class: "field", "data-name": name, "aria-label": name, title: help},
        element("div", {class: "label"}, element("span", {}, name), this.mark, this.reset),
        this.slot, this.error);

    this.reset.addEventListener("click", () => {
      this.focus();
      this.change(setting.lasts ? setting.fallback ?? null : null);
    });
  }

  get inputs() {
    return /** @type {HTMLElement[]} */ (
        [...this.slot.querySelectorAll("input, select, textarea")]);
  }

  focus() {
    this.inputs.find((input) => input.offsetParent)?.focus({preventScroll: true});
  }

  /**
   * Makes the input anew when what it depends on has changed.
   * @param {unknown} shape
   * @param {(emit: (value: Value) => void) => import("./inputs.js").Input} make
   */
  fit(shape, make) {
    if (!this.input || !same(shape, this.shape)) {
      const focused = this.inputs.findIndex((input) => input === document.activeElement);

      this.shape = shape;
      this.input = make((value) => this.change(value));
      this.slot.replaceChildren(this.input.element);
      this.show(this.value);
      this.inputs[focused]?.focus({preventScroll: true});
    }
  }

  /** @param {{value: Value, unsaved: boolean, enabled: boolean}} state */
  update({value, unsaved, enabled}) {
    const inUse = isWriting(this) || this.slot.contains(pressed);

    // An error stays until the value is changed, from here or from elsewhere.
    if (this.settled && !same(value, this.value)) {
      say(this.error, null);
    }
    this.settled = !inUse;
    this.value = value;
    this.mark.hidden = !unsaved;
    this.element.disabled = !enabled;
    this.reset.hidden =
        !enabled || this.setting.fallback === undefined || same(value, this.setting.fallback);
    if (!inUse) {
      this.show(value);
    }
  }

  /** @param {Value} value */
  show(value) {
    this.input?.show(value);
    this.setting.shown?.(value);
  }

  /** @param {Value} value null for the default */
  change(value) {
    const {path, name, fallback = null, spell, entails} = this.setting;

    this.settled = false;
    this.show(value ?? fallback);
    enqueue(this, async () => {
      try {
        await send(
            "PATCH", path, {...entails?.(value ?? fallback), [name]: spell?.(value) ?? value});
        say(this.error, null);
      } catch (error) {
        say(this.error, explain(error));
      }
    });
  }
}
