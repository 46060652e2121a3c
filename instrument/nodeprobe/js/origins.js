// Numbers the program's functions and calls, on the loop's thread. Finding their lines is the watchdog's work.
'use strict';

const { Max } = require('./format.js');
const { TYPE_PLACE, Int } = require('./shared.js');
const { shared, putPayload } = require('./ring.js');

/**
 * A place as V8 knows it, before source maps. With `source`, it is the function with that text, and the
 * position is only where to look first.
 * @typedef {{ name: string, file: string, line: number, column: number, source?: string }} Place
 */

/**
 * Where a callback came from.
 * @typedef {object} Origin
 * @property {number} tick
 * @property {number} index of the callback that scheduled it, or 0
 * @property {number} at the site of the call that did so, or 0
 * @property {Place | undefined} place that call
 * @property {number} site the function that will run, where the call tells it; else 0
 */

/** Enough frames to get from a hook, through Node's own code, to the program. */
const STACK_DEPTH = 14;
/** How much of a function's text identifies it. */
const SOURCE_LENGTH = 400;

const { toString } = Function.prototype;
const { stringify } = JSON;
/** @type {Map<string, number>} */
const sites = new Map();
/** @type {WeakMap<Function, number>} */
const functions = new WeakMap();

/** The number of a place, or 0 if there is no room for it. @param {Place} place */
function siteOf(place) {
  const key = `${place.line}:${place.column}:${place.name}:${place.file}:${place.source}`;
  let site = sites.get(key);
  if (site !== undefined) return site;
  // Half of the numbers are kept for stack frames, so that blame still works in a program that generates code.
  if (sites.size >= Max.Sites / 2 || shared.ints[Int.Sites] >= Max.Sites - 2) return 0;
  site = Atomics.add(shared.ints, Int.Sites, 1) + 1;
  if (!putPayload(TYPE_PLACE, site, 0, Buffer.from(stringify(place)))) return 0;
  sites.set(key, site);
  return site;
}

/** The site of a function that has been seen before, or 0. @param {Function} fn */
function knownSite(fn) {
  return functions.get(fn) ?? 0;
}

/** @param {unknown} fn @param {Place} [near] */
function functionSite(fn, near) {
  if (typeof fn !== 'function') return 0;
  let site = knownSite(fn);
  if (site === 0) {
    // Reading the descriptor runs no getter of the program's.
    const name = Object.getOwnPropertyDescriptor(fn, 'name')?.value;
    site = siteOf({
      name: typeof name === 'string' ? name.slice(0, Max.Name) : '',
      file: near?.file ?? '',
      line: near?.line ?? 0,
      column: 0,
      source: toString.call(fn).slice(0, SOURCE_LENGTH),
    });
    functions.set(fn, site);
  }
  return site;
}

/** @param {Error} _error @param {NodeJS.CallSite[]} frames */
const keepFrames = (_error, frames) => frames;

/** The frames below a running function. @param {Function} below @returns {NodeJS.CallSite[]} */
function callStack(below) {
  const { prepareStackTrace, stackTraceLimit } = Error;
  // Under --frozen-intrinsics this fails, and scheduling sites are left out.
  if (!Reflect.set(Error, 'stackTraceLimit', STACK_DEPTH)) return [];
  try {
    Error.prepareStackTrace = keepFrames;
    const holder = { stack: [] };
    Error.captureStackTrace(holder, below);
    return Array.isArray(holder.stack) ? holder.stack : [];
  } finally {
    Error.prepareStackTrace = prepareStackTrace;
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** @param {NodeJS.CallSite} frame */
function isProgram(frame) {
  const file = frame.getFileName();
  return Boolean(file) && !file?.startsWith('node:') && file !== __filename;
}

/** @param {NodeJS.CallSite} frame @returns {Place} */
function placeOf(frame, line = frame.getLineNumber(), column = frame.getColumnNumber()) {
  return {
    name: (frame.getFunctionName() ?? '').slice(0, Max.Name),
    file: (frame.getFileName() ?? '').slice(0, Max.Path),
    line: line ?? 0,
    column: column ?? 0,
  };
}

module.exports = { siteOf, knownSite, functionSite, callStack, isProgram, placeOf };
