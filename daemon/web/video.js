// Plays stream.mp4 through Media Source Extensions, close behind the camera. As the `src` of a
// <video>, the stream would be seconds late.

import {request} from "./api.js";
import {SILENCE_MS, sleep, snapshot, whileSeen} from "./frames.js";
import {arrivalMeter} from "./link.js";
import {join, Splitter} from "./mp4.js";

/** @type {typeof MediaSource|undefined} iPhones have only the second */
const Source = window.MediaSource ?? Reflect.get(window, "ManagedMediaSource");

// The speed for a player that is more than so many seconds before the newest frame.
const SPEEDS = [[0.3, 2], [0.05, 1.2]];
const JUMP_SECONDS = 1;
// Several key frames' worth.
const KEPT_SECONDS = 10;
// A player that takes this many segments over this time, and does not move, never will.
const STUCK_SEGMENTS = 30;
const STUCK_MS = 8000;
const STILL_MS = 500;
// Smaller pictures are padded to this for the encoder, and would be shown with the padding.
const PADDED_SIDE = 16;

/**
 * @typedef {object} VideoViewer
 * @property {string} camera
 * @property {string} view as viewAddress() gives it
 * @property {(picture: ImageBitmap) => void} show a still, while the encoder starts
 * @property {(video: HTMLVideoElement) => void} attach puts it on the page, still without a picture
 * @property {(video: HTMLVideoElement) => void} resize it has a picture, or one of another size
 * @property {(video: HTMLVideoElement) => void} detach it still has its last picture, if any
 * @property {(lasting: boolean) => void} fail `lasting` unless a stream that played has ended
 */

/** The browser cannot show this stream. */
class Unplayable extends Error {}

export function canPlayVideo() {
  return Source?.isTypeSupported("video/mp4; codecs=\"avc1.42e01f\"") ?? false;
}

/**
 * @param {EventTarget} target
 * @param {string} name
 * @param {AbortSignal} signal
 */
function next(target, name, signal) {
  return new Promise((resolve, reject) => {
    const finish = () => {
      target.removeEventListener(name, finish);
      signal.removeEventListener("abort", finish);
      signal.aborted ? reject(signal.reason) : resolve(null);
    };

    target.addEventListener(name, finish);
    signal.aborted ? finish() : signal.addEventListener("abort", finish);
  });
}

class Player {
  /** @type {SourceBuffer|null} */
  buffer = null;
  type = "";
  frames = 0;
  stuck = {since: performance.now(), segments: 0};

  /**
   * @param {HTMLVideoElement} video
   * @param {AbortSignal} signal
   */
  constructor(video, signal) {
    this.video = video;
    this.signal = signal;
    this.source = new (Source ?? MediaSource)();
  }

  async open() {
    const url = this.video.src = URL.createObjectURL(this.source);

    await next(this.source, "sourceopen", this.signal).finally(() => URL.revokeObjectURL(url));
  }

  /** @param {import("./mp4.js").Segment} segment */
  async append({boxes, type = this.type}) {
    if (this.buffer && type !== this.type) {
      this.buffer.changeType(type);
    }
    this.type = type;
    this.buffer ??= this.source.addSourceBuffer(type);
    this.buffer.appendBuffer(join(boxes));
    await next(this.buffer, "updateend", this.signal);
  }

  /** @param {number} newest the time of the last frame that it has */
  catchUp(newest) {
    const {video} = this;
    const behind = newest - video.currentTime;

    video.playbackRate = SPEEDS.find(([least]) => behind > least)?.[1] ?? 1;
    if (behind > JUMP_SECONDS && !video.seeking) {
      video.currentTime = newest;
    }
  }

  checkProgress() {
    const {video} = this;
    const frames = video.getVideoPlaybackQuality().totalVideoFrames;

    if (frames !== this.frames && !video.paused) {
      this.frames = frames;
      this.stuck = {since: performance.now(), segments: 0};
    } else if (
        ++this.stuck.segments > STUCK_SEGMENTS && performance.now() - this.stuck.since > STUCK_MS) {
      throw new Unplayable();
    }
  }

  async forgetPlayed() {
    const {buffer, video: {buffered, currentTime}} = this;

    if (buffer && buffered.length > 0 && currentTime - buffered.start(0) > 2 * KEPT_SECONDS) {
      buffer.remove(0, currentTime - KEPT_SECONDS);
      await next(buffer, "updateend", this.signal);
    }
  }
}

/**
 * @param {VideoViewer} viewer
 * @param {AbortSignal} signal
 */
async function showStills({camera, view, show}, signal) {
  while (!signal.aborted) {
    // MJPEG will say what is wrong, if the video fails too.
    const picture = await snapshot(camera, view, signal).then(createImageBitmap).catch(() => null);

    if (picture && !signal.aborted) {
      show(picture);
    }
    picture?.close();
    await sleep(STILL_MS);
  }
}

/**
 * Ends when the stream does.
 * @param {Player} player
 * @param {ReadableStream<Uint8Array>} stream
 * @param {() => void} arrived
 */
async function feed(player, stream, arrived) {
  const reader = stream.getReader();
  const splitter = new Splitter();
  const measure = arrivalMeter();

  for (let read = await reader.read(); read.value; read = await reader.read()) {
    arrived();
    try {
      const segments = splitter.take(read.value);
      if (segments.length === 0) {
        continue;
      }
      measure(splitter.captured);
      for (const segment of segments) {
        await player.append(segment);
      }
      player.catchUp(splitter.start);
      player.checkProgress();
      await player.forgetPlayed();
    } catch {
      throw new Unplayable();
    }
  }
}

/**
 * @param {VideoViewer} viewer
 * @param {AbortSignal} signal
 */
async function play(viewer, signal) {
  const path = `cameras/${encodeURIComponent(viewer.camera)}/stream.mp4?view=${viewer.view}`;
  const video = document.createElement("video");
  const [playing, starting] = [new AbortController(), new AbortController()];
  const player = new Player(video, playing.signal);
  let [played, unplayable] = [false, false];
  const close = () => playing.abort();
  const giveUp = () => (unplayable = true, close());
  let watchdog = setTimeout(close, SILENCE_MS);

  signal.addEventListener("abort", close, {signal: playing.signal});
  playing.signal.addEventListener("abort", () => {
    clearTimeout(watchdog);
    starting.abort();
    viewer.detach(video);
    video.removeAttribute("src");
    video.load();
  });
  video.addEventListener("error", giveUp, {signal: playing.signal});
  for (const name of ["loadeddata", "resize"]) {
    video.addEventListener(name, () => {
      if (Math.min(video.videoWidth, video.videoHeight) <= PADDED_SIDE) {
        giveUp();
      } else if (played ||= name === "loadeddata") {
        starting.abort();
        viewer.resize(video);
      }
    }, {signal: playing.signal});
  }

  // A ManagedMediaSource opens only without remote playback.
  Object.assign(video, {muted: true, playsInline: true, disableRemotePlayback: true});
  viewer.attach(video);
  showStills(viewer, starting.signal);
  try {
    const [{body}] = await Promise.all([request(path, {signal: playing.signal}), player.open()]);

    // A phone that saves power may refuse.
    video.play().catch(({name}) => name === "NotAllowedError" && giveUp());
    await (body && feed(player, body, () => {
             clearTimeout(watchdog);
             watchdog = setTimeout(close, SILENCE_MS);
           }));
  } catch (error) {
    unplayable ||= error instanceof Unplayable && !playing.signal.aborted;
  }
  close();
  if (!signal.aborted) {
    viewer.fail(unplayable || !played);
  }
}

/**
 * Plays while `target` can be seen, up to the first failure.
 * @param {Element} target
 * @param {VideoViewer} viewer
 * @returns {() => void} ends it for good
 */
export function watchVideo(target, viewer) {
  return whileSeen(target, (signal) => play(viewer, signal));
}
