// The chosen camera: its two pictures, its chain and its controls.

import {ControlsCard} from "./controls.js";
import {element, same, say, setText} from "./dom.js";
import {Findings} from "./findings.js";
import {areAligned, inputOf, parseView, viewAddress, viewBefore} from "./graph.js";
import {menu} from "./inputs.js";
import {isLinkSlow} from "./link.js";
import {Picture, withheldSource} from "./picture.js";
import {privateViews} from "./privacy.js";
import {StepCard, stepTitle, viewTitle} from "./step.js";

// A decoder may hold a frame back until the next comes, and a few JPEGs a second cost little.
const VIDEO_FPS = 4;
// The rate also dips when a camera restarts.
const SLOWNESS_MS = 5000;

/** @param {Camera} camera */
function shapeOf({name, feeder, chain, step_inputs: inputs, result}) {
  const steps = chain.map(
      (step, index) => [step["@id"], stepTitle(step, index), inputs[index].from, step.parameters]);

  return [name, feeder, steps, result];
}

/** @param {Camera} camera */
function sourceTitle({feeder}) {
  if (!feeder) {
    return element("h2", {}, "Source");
  }
  const link = element("a", {href: `#${feeder.camera}`}, feeder.camera);
  return element("h2", {}, "Source: ", feeder.from ? `${feeder.from} of ` : "", "camera ", link);
}

/** @param {Camera} camera */
function resultTitle({chain, result}) {
  const view = parseView(result);

  return view === viewBefore(chain.length) ? "Result" : `Result: ${viewTitle(chain, view)}`;
}

/** @param {Camera["input"]} spec */
function showSpec(spec) {
  return spec ? `${spec.width} × ${spec.height} ${spec.format}` : "";
}

export class CameraPanel {
  /** @type {View} */
  view = "result";
  /** @type {number|null} the step whose "Pick a colour" was pressed last */
  aimed = null;
  /** @type {View[]} */
  unpatched = [];
  lastFast = -Infinity;
  fastEnough = false;

  /**
   * @param {Camera} camera
   * @param {Op[]} ops
   * @param {View[]} withheld from this user
   */
  constructor(camera, ops, withheld) {
    const afterSteps =
        camera.chain.map((step, index) => ({value: index, text: `After ${stepTitle(step, index)}`}))
            .filter(({value}) => !withheld.includes(value));

    this.shape = [shapeOf(camera), ops, withheld];
    this.camera = camera;
    this.views = menu(
        "Picture to show", [{value: "result", text: resultTitle(camera)}, ...afterSteps],
        (value) => this.look(typeof value === "number" ? value : "result"));
    this.problem = element("p", {class: "notice", id: "problem", role: "status", hidden: ""});
    this.format = element("span", {class: "quiet"});
    this.hint = element("span", {class: "quiet", id: "hint"});

    const title = sourceTitle(camera);
    this.source =
        withheld.includes("source") ? null : new Picture(camera, "source", title, this.format);
    this.result = new Picture(camera, "result", this.views.element, this.hint);
    this.pictures = this.source ? [this.source, this.result] : [this.result];
    this.findings = new Findings(camera, this.pictures);
    this.controls = new ControlsCard(camera.name);
    this.steps = camera.chain.map((step, index) => {
      const op = ops.find(({name}) => name === step.op) ?? {name: step.op, help: "", options: []};

      return new StepCard(camera, index, op, withheld, {
        look: () => this.look(this.view === index ? "result" : index),
        aim: () => this.aim(index),
        redraw: () => this.offerPicking(),
      });
    });

    this.result.element.append(this.findings.element);

    const source = this.source?.element ?? withheldSource(title, this.format);
    const cards = this.steps.map((card) => card.element);
    const noSteps = element("p", {class: "quiet"}, "This camera's chain has no steps.");
    this.elements = [
      this.problem,
      element("div", {class: "pictures"}, source, this.result.element),
      element("div", {class: "chain"}, ...(cards.length > 0 ? cards : [noSteps])),
      this.controls.element,
    ];
    this.markView();
  }

  /**
   * @param {Camera} camera
   * @param {Op[]} ops
   * @param {View[]} withheld
   */
  suits(camera, ops, withheld) {
    return same([shapeOf(camera), ops, withheld], this.shape);
  }

  /**
   * @param {Camera} camera
   * @param {Control[]|null} controls
   * @param {boolean} enabled
   */
  update(camera, controls, enabled) {
    const {input, output} = camera;
    const resized =
        input && output && (input.width !== output.width || input.height !== output.height);

    this.camera = camera;
    say(this.problem, camera.problem);
    this.problem.classList.toggle("mild", camera.state === "degraded");
    this.unpatched = privateViews(camera);
    this.markUnpatched();
    setText(this.format, resized ? `${showSpec(input)} → ${showSpec(output)}` : showSpec(input));
    this.findings.update(camera);
    this.steps.forEach((card) => card.update(camera, enabled));
    this.controls.update(controls, camera.unsaved.controls, enabled);
    this.offerPicking();
  }

  /**
   * @param {Camera} camera
   * @param {boolean} video whether that is to be had, and wanted
   */
  chooseStreams({state, fps}, video) {
    const flows = state === "streaming" || state === "degraded";

    if (flows ? fps > VIDEO_FPS : this.fastEnough) {
      this.lastFast = performance.now();
    }
    this.fastEnough = performance.now() - this.lastFast < SLOWNESS_MS;

    const kind = video && this.fastEnough ? "video" : "jpeg";

    this.result.prefer(kind);
    this.source?.prefer(kind === "video" && isLinkSlow() ? "thumbnail" : kind);
  }

  /**
   * Goes on showing the step that an earlier panel showed, if that is still to be had.
   * @param {CameraPanel} earlier
   * @param {View[]} withheld
   */
  lookAs({camera: {name, chain}, view}, withheld) {
    const index = this.camera.chain.findIndex((step) => step["@id"] === viewAddress(chain, view));

    if (name === this.camera.name && index >= 0 && !withheld.includes(index)) {
      this.look(index);
    }
  }

  /** @param {View} view */
  look(view) {
    this.view = view;
    this.result.play(view);
    this.findings.draw();
    this.markView();
    this.markUnpatched();
    this.offerPicking();
  }

  markUnpatched() {
    for (const picture of this.pictures) {
      picture.unpatched.hidden = !this.unpatched.includes(picture.view);
    }
  }

  markView() {
    this.views.show(this.view);
    for (const card of this.steps) {
      card.look.setAttribute("aria-pressed", `${card.index === this.view}`);
    }
  }

  /** @param {number} index */
  aim(index) {
    const input = inputOf(this.camera, index);

    this.aimed = this.steps[index].picker ? index : this.aimed;
    this.steps.filter((card) => card.index !== index).forEach((card) => card.outliner?.show(null));
    if (this.source && areAligned(this.camera, "source", input)) {
      this.offerPicking();
      this.source.screen.focus();
    } else {
      this.look(input);
      this.result.screen.focus();
    }
  }

  offerPicking() {
    const able = this.steps.filter((card) => card.picks);
    const outliner = this.steps.find((card) => card.outliner?.corners)?.outliner;
    const picker = outliner ?? (able.find((card) => card.index === this.aimed) ?? able[0])?.picker;
    const target = picker && able.length > 1 ? `for step ${picker.index + 1}` : "a colour";
    const hint =
        outliner ? `Click the corners for step ${outliner.index + 1}` : `Click to pick ${target}`;

    // After a crop, say, the same spot of the source is something else.
    for (const picture of this.pictures) {
      const aligned =
          picker && areAligned(this.camera, picture.view, inputOf(this.camera, picker.index));
      picture.offer(aligned ? (spot) => picker.pick(spot) : null);
      picture.outline(aligned && outliner?.corners || []);
    }
    setText(this.hint, this.result.pick ? hint : "");
  }

  close() {
    [...this.pictures, this.findings, ...this.steps].forEach((part) => part.close());
  }
}
