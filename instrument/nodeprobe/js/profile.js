// Turns a profile of V8's into samples: stacks of the program's own frames, with lines and times.
'use strict';

const { Kind, Phase } = require('./format.js');
const { toPath } = require('./sources.js');

/** @typedef {import('./origins.js').Place} Place */
/** @typedef {import('node:inspector').Runtime.CallFrame} CallFrame */
/** @typedef {import('node:inspector').Profiler.ProfileNode} ProfileNode */
/** @typedef {{ from: number, to: number }} Period */
/** @typedef {{ frames: Place[], time: number, from: number, to: number, label?: { kind: number, phase: number } }} Sample */

/** A sample counts for no more than this many intervals, as the process may have been stopped before it. */
const LONGEST_SAMPLE = 5;
const LONGEST_PAUSE_SAMPLE = 1.25;
/** V8 files time outside JavaScript under these, whether or not the loop was waiting. */
const NOT_WORK = new Set(['(root)', '(idle)', '(program)']);
/** The functions of Node's that call a callback. */
const LABELS = new Map([
  ['listOnTimeout', { kind: Kind.Timeout, phase: Phase.Timers }],
  ['processImmediate', { kind: Kind.Immediate, phase: Phase.Check }],
  ['parserOnHeadersComplete', { kind: Kind.IO, phase: Phase.Poll }],
  ['onStreamRead', { kind: Kind.IO, phase: Phase.Poll }],
  ['runNextTicks', undefined],
]);

/** @param {CallFrame} frame */
function isProbe({ url }) {
  return toPath(url) === __filename;
}

/** Whether time under this frame is the probe's own. Its `apply` traps only pass the program's calls on. @param {CallFrame} frame */
function isOverhead(frame) {
  return frame.functionName !== 'apply' && isProbe(frame);
}

/** @param {CallFrame} frame */
function isProgram(frame) {
  return frame.url !== '' && !frame.url.startsWith('node:') && !isProbe(frame);
}

/** @param {CallFrame} frame @returns {Place} */
function placeOf(frame) {
  return { name: frame.functionName, file: frame.url, line: frame.lineNumber + 1, column: frame.columnNumber + 1 };
}

/**
 * The lines at which live stacks have found functions. A profile has lines only for its innermost frames, so
 * these tell where one function calls another.
 */
class Sightings {
  /** @type {Map<string, Place>} */
  #places = new Map();

  /** @param {CallFrame} frame @param {string} detail */
  static #key(frame, detail) {
    return `${toPath(frame.url)}\0${frame.functionName}\0${detail}`;
  }

  /**
   * @param {CallFrame[]} stack innermost first
   * @param {boolean} prompt false if the stack was held up by a native call, and its top may be the line after it
   */
  add(stack, prompt) {
    stack.forEach((frame, depth) => {
      if (!isProgram(frame)) return;
      const place = placeOf(frame);
      if (depth > 0) this.#places.set(Sightings.#key(frame, `calls ${stack[depth - 1].functionName}`), place);
      if (!prompt || stack.findIndex(isProgram) !== depth) return;
      this.#places.set(Sightings.#key(frame, 'innermost'), place);
      this.#places.set(Sightings.#key(frame, `line ${place.line}`), place);
    });
  }

  /** @param {CallFrame} fn @param {string} detail */
  find(fn, detail) {
    const place = this.#places.get(Sightings.#key(fn, detail));
    // Functions with no name share a key.
    return place && place.line > fn.lineNumber ? place : undefined;
  }

  clear() {
    this.#places.clear();
  }
}

/** A profile's call tree. */
class Tree {
  /** @type {Map<number, ProfileNode>} */
  nodes = new Map();
  /** @type {Map<number, ProfileNode>} */
  #parents = new Map();
  #sightings;
  #sources;

  /**
   * @param {ProfileNode[]} nodes @param {Sightings} sightings
   * @param {import('./sources.js').Sources} sources
   */
  constructor(nodes, sightings, sources) {
    this.#sightings = sightings;
    this.#sources = sources;
    for (const node of nodes) {
      this.nodes.set(node.id, node);
      for (const child of node.children ?? []) this.#parents.set(child, node);
    }
  }

  /** Where a function calls another, or failing that where it begins. @param {ProfileNode} node @param {string} callee @param {boolean} innermost */
  #call({ callFrame }, callee, innermost) {
    const fn = placeOf(callFrame);
    const seen = this.#sightings.find(callFrame, `calls ${callee}`);
    if (seen || !innermost) return seen ?? fn;
    return { ...fn, ...(this.#sources.findCall(fn, callee) ?? this.#sightings.find(callFrame, 'innermost')) };
  }

  /** The lines on which a function's own time was spent, with their shares. @param {ProfileNode} node @returns {[Place, number][]} */
  #lines({ callFrame, positionTicks = [] }) {
    const fn = placeOf(callFrame);
    const total = positionTicks.reduce((sum, { ticks }) => sum + ticks, 0);
    const likeliest = this.#sightings.find(callFrame, 'innermost') ?? fn;
    if (total === 0) return [[likeliest, 1]];
    const placeAt = (/** @type {number} */ line) => {
      if (line === fn.line) return fn;
      // V8 sometimes gives a function the line of another that was inlined into it.
      return line > fn.line && line <= this.#sources.lastLine(fn) ? { ...fn, line, column: 0 } : likeliest;
    };
    return positionTicks.map(({ line, ticks }) => [
      this.#sightings.find(callFrame, `line ${line}`) ?? placeAt(line),
      ticks / total,
    ]);
  }

  /** The stacks among which a node's time is shared. @param {ProfileNode} leaf */
  stacks(leaf) {
    const own = isProgram(leaf.callFrame);
    /** @type {Place[]} */
    const callers = [];
    /** @type {Sample['label']} */
    let label;
    let labelled = false;
    if (isOverhead(leaf.callFrame)) return [];
    for (let callee = leaf, node; (node = this.#parents.get(callee.id)); callee = node) {
      const { functionName } = node.callFrame;
      if (!own && callers.length === 0 && isOverhead(node.callFrame)) return [];
      if (isProgram(node.callFrame)) {
        callers.push(this.#call(node, callee.callFrame.functionName, !own && callers.length === 0));
      } else if (!labelled && LABELS.has(functionName)) {
        label = LABELS.get(functionName);
        labelled = true;
      }
    }
    if (!own) return [{ frames: callers, share: 1, label }];
    return this.#lines(leaf).map(([place, share]) => ({ frames: [place, ...callers], share, label }));
  }
}

/**
 * Adds up a profile by stack, keeping apart what lies on different sides of a boundary.
 * @param {import('node:inspector').Profiler.Profile} profile @param {Tree} tree
 * @param {{ origin: number, interval: number, boundaries: number[], skip: Period }} timing
 *   in milliseconds; boundaries ascend
 * @returns {{ samples: Sample[], pauses: Period[] }} the pauses are those for garbage collection
 */
function samplesOf({ startTime, samples = [], timeDeltas = [] }, tree, { origin, interval, boundaries, skip }) {
  /** @type {Map<string, { node: ProfileNode, time: number, from: number, to: number }>} */
  const totals = new Map();
  let time = startTime / 1000 - origin;
  let covered = time;
  let part = 0;
  /** @type {ProfileNode | undefined} */
  let running;
  /** @type {Period[]} */
  const pauses = [];
  samples.forEach((id, i) => {
    time += timeDeltas[i] / 1000;
    while (boundaries[part] < time) part++;
    let from = Math.max(covered, time - interval * LONGEST_SAMPLE, boundaries[part - 1] ?? 0);
    covered = Math.max(covered, time);
    if (time > skip.from && from < skip.to) from = skip.to;
    let node = tree.nodes.get(id);
    if (!node || node.callFrame.functionName === '(idle)') running = undefined;
    if (!node || NOT_WORK.has(node.callFrame.functionName)) return;
    if (node.callFrame.functionName === '(garbage collector)') {
      const last = pauses.at(-1);
      // On a crowded machine, a late sample tends to come when the thread yields to its collectors.
      const began = Math.max(from, time - interval * LONGEST_PAUSE_SAMPLE);
      if (last?.to === began && time > began) last.to = time;
      else if (time > began) pauses.push({ from: began, to: time });
      // V8 gives a collection no stack. Like a built-in's time, it goes to the code that was running.
      node = running ?? node;
    }
    running = node;
    if (time <= from) return;
    const total = totals.get(`${part} ${node.id}`) ?? { node, time: 0, from, to: time };
    totals.set(`${part} ${node.id}`, { ...total, time: total.time + time - from, to: time });
  });
  const sums = [...totals.values()].flatMap(({ node, time, from, to }) =>
    tree.stacks(node).map(({ frames, share, label }) => ({ frames, label, time: time * share, from, to })),
  );
  return { samples: sums, pauses };
}

module.exports = { Sightings, Tree, samplesOf };
