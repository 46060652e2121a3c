// Decides when start-up is over. A CommonJS program has loaded when its main script returns, but ES modules
// are read over many passes of the loop, and run in the callback of the last read.
'use strict';

const { Float } = require('./shared.js');
const { shared } = require('./ring.js');
const ticks = require('./ticks.js');

/** What the module loader waits for: files, or the thread that runs loader hooks. */
const LOADER_RESOURCES = ['FSReqPromise', 'CloseReq', 'MessagePort'];

const { getActiveResourcesInfo } = process;
let programRan = false;

/** Notes who has started some asynchronous work. @param {NodeJS.CallSite[]} stack @param {boolean} byProgram */
function noteWork(stack, byProgram) {
  if (stack.some((frame) => frame.getFileName()?.startsWith('node:internal/modules/esm/load'))) {
    if (!byProgram) programRan = false;
  }
  if (byProgram) programRan = true;
}

/** Whether the program is still starting. If it has just finished, this begins tick 1. @param {number} time */
function continues(time) {
  if (ticks.loop.stage !== ticks.Stage.Startup) return false;
  if (!programRan && getActiveResourcesInfo().some((type) => LOADER_RESOURCES.includes(type))) return true;
  shared.floats[Float.LastSeen] = time;
  ticks.nextTick();
  ticks.rest(time);
  return false;
}

module.exports = { noteWork, continues };
