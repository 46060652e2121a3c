// Helpers for programs that print one line for each thing that they try.
'use strict';

const TURNS_TO_SETTLE = 25;

function describe(value) {
  if (value instanceof Error) return `${value.name}(${value.code ?? ''}|${value.message})`;
  if (Buffer.isBuffer(value)) return `<${value}>`;
  return typeof value === 'object' && value !== null ? JSON.stringify(value) : String(value);
}

let queue = Promise.resolve();

// Runs body once the scenarios before it have gone quiet, and prints what it logged.
function scenario(name, body) {
  queue = queue.then(async () => {
    const notes = [];
    const log = (...values) => void notes.push(values.map(describe).join(' '));
    log.to = (label) => log.bind(null, label);
    log.attempt = (fn) => {
      try {
        log(fn());
      } catch (error) {
        log('threw', error);
      }
    };
    log.events = (label, emitter, types = 'end finish error close') => {
      for (const type of types.split(' ')) emitter.on(type, log.to(`${label}:${type}`));
      return emitter;
    };
    setImmediate(() => body(log)?.then?.(undefined, log.to('rejected')));
    for (let turn = 0; turn < TURNS_TO_SETTLE; turn++) await new Promise(setImmediate);
    console.log(`${name}: ${notes.join('; ')}`);
  });
}

// Returns a function that picks one of its arguments, in the same sequence for the same seed.
function picker(seed) {
  let state = (seed * 7919 + 13) % 2147483647;
  return (...choices) => {
    state = (state * 48271) % 2147483647;
    return choices[(state >> 8) % choices.length];
  };
}

module.exports = { picker, scenario };
