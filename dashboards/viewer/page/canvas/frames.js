// Adds a profile's samples up into a tree of functions, and into a list of lines.

import { functionName } from '../format.js';

/**
 * @typedef {object} Frame
 * @property {string} name
 * @property {Site | null} site
 * @property {Frame | null} parent
 * @property {number} depth
 * @property {number} start Where it lies along the graph, in milliseconds.
 * @property {number} total
 * @property {number} self
 * @property {Map<number, number>} lines Its time by the line that it was on.
 * @property {Map<string, Frame>} byKey
 * @property {Frame[]} children The widest first.
 */

/**
 * @param {string} name
 * @param {Site | null} site
 * @param {Frame | null} parent
 * @returns {Frame}
 */
function newFrame(name, site, parent) {
  const depth = parent ? parent.depth + 1 : 0;
  return { name, site, parent, depth, start: 0, total: 0, self: 0, lines: new Map(), byKey: new Map(), children: [] };
}

/** @param {Flame} flame */
export function buildTree({ sites, samples }) {
  // The lines of one function make one frame. Functions with no name can be told apart only by line.
  const keys = sites.map((site) => (site ? `${site.function || site.line}\n${site.file}` : ''));
  const root = newFrame('All busy time', null, null);
  let depth = 0;
  for (const { stack, time_ms: time } of samples) {
    let frame = root;
    root.total += time;
    for (const number of stack.length ? stack.toReversed() : [0]) {
      const site = sites[number];
      const child = frame.byKey.get(keys[number]) ?? newFrame(site ? functionName(site) : '(runtime)', site, frame);
      frame.byKey.set(keys[number], child);
      frame = child;
      frame.total += time;
      if (site) frame.lines.set(site.line, (frame.lines.get(site.line) ?? 0) + time);
    }
    frame.self += time;
    depth = Math.max(depth, frame.depth);
  }
  place(root);
  return { root, depth };
}

/** @param {Frame} frame */
function place(frame) {
  frame.children = [...frame.byKey.values()].sort((a, b) => b.total - a.total);
  if (frame.site) frame.site = { ...frame.site, line: [...frame.lines].sort((a, b) => b[1] - a[1])[0][0] };
  let { start } = frame;
  for (const child of frame.children) {
    child.start = start;
    start += child.total;
    place(child);
  }
}

/**
 * The time in each line itself, and with what it called, the most first.
 * @param {Flame} flame
 */
export function hotLines({ sites, samples }) {
  const lines = sites.map((site) => ({ site, self: 0, total: 0 }));
  for (const { stack, time_ms: time } of samples) {
    lines[stack[0] ?? 0].self += time;
    for (const number of new Set(stack.length ? stack : [0])) lines[number].total += time;
  }
  return lines.filter((line) => line.self > 0).sort((a, b) => b.self - a.self);
}
