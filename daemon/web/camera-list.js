// A link to each camera, with its state, rate and latency.

import {byId, element, same, say, setText} from "./dom.js";

/** @type {ReturnType<typeof entryFor>[]} */
let entries = [];

/** @param {Camera} camera */
function entryFor({name}) {
  const figures = element("span", {class: "figures quiet"});
  const mark = element("span", {class: "mark"}, "unsaved");
  const problem = element("span", {class: "problem quiet"});
  const title = element("span", {class: "name"}, element("span", {}, name), mark);
  const link = element("a", {href: `#${name}`}, title, figures, problem);

  return {name, figures, mark, problem, link};
}

/** @param {Camera} camera */
function figuresOf({state, fps, latency}) {
  // A degraded camera may also be resting.
  if (state !== "streaming" && !(state === "degraded" && fps > 0)) {
    return state;
  }
  const delay = latency === null ? "" : ` · ${(1000 * latency).toFixed(1)} ms`;
  return `${state} · ${fps.toFixed(1)} fps${delay}`;
}

/**
 * @param {Camera[]} cameras
 * @param {Camera|undefined} chosen
 * @param {boolean} online
 */
export function showCameras(cameras, chosen, online) {
  if (!same(cameras.map(({name}) => name), entries.map(({name}) => name))) {
    entries = cameras.map(entryFor);
    byId("cameras").replaceChildren(...entries.map(({link}) => link));
  }

  cameras.forEach((camera, index) => {
    const {link, figures, mark, problem} = entries[index];

    link.dataset.state = online ? camera.state : "unknown";
    link.title = camera.problem ?? "";
    link.setAttribute("aria-current", `${camera === chosen}`);
    mark.hidden = camera.unsaved.chain.flat().length + camera.unsaved.controls.length === 0;
    setText(figures, online ? figuresOf(camera) : "unknown");
    say(problem, online ? camera.problem : null);
  });
}
