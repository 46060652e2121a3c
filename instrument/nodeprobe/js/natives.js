// Has the slowest of Node's synchronous calls say who made them. No stack can be taken while one runs, and
// this lets the alert name the line before it returns.
'use strict';

const { Max } = require('./format.js');
const { TYPE_CALL, Int, now } = require('./shared.js');
const { shared, putPayload } = require('./ring.js');
const { callStack, isProgram, placeOf } = require('./origins.js');

/** Calls that take so long that a stack trace adds nothing to their cost. */
const SLOW_CALLS = {
  'node:child_process': ['execSync', 'execFileSync', 'spawnSync'],
  'node:crypto': ['pbkdf2Sync', 'scryptSync', 'generateKeyPairSync', 'generatePrimeSync'],
};

const { stringify } = JSON;

/** @param {Function} target @param {unknown} self @param {unknown[]} args */
function apply(target, self, args) {
  const frames = callStack(apply).filter(isProgram);
  const payload = Buffer.from(stringify(frames.map((frame) => placeOf(frame))));
  if (payload.length <= Max.Payload && putPayload(TYPE_CALL, 0, now(), payload)) shared.ints[Int.InCall] = 1;
  try {
    return Reflect.apply(target, self, args);
  } finally {
    shared.ints[Int.InCall] = 0;
  }
}

function start() {
  for (const [name, calls] of Object.entries(SLOW_CALLS)) {
    if (name === 'node:crypto' && !process.versions.openssl) continue;
    const exports = require(name);
    for (const call of calls) exports[call] = new Proxy(exports[call], { apply });
  }
}

module.exports = { start };
