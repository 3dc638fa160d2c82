// Which of a camera's views show what a privacy patch hides, and who gets them.

import {parseView} from "./graph.js";

/**
 * @param {Camera} camera
 * @returns {View[]}
 */
export function privateViews(camera) {
  return camera.private_views.map(parseView);
}

/**
 * The views that the daemon would refuse, so that the page must not ask for them.
 * @param {Camera} camera
 * @param {Status["role"]} role
 */
export function withheldViews(camera, role) {
  return role === "tune" ? [] : privateViews(camera);
}
