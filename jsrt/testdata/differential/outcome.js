// Helpers for programs that print what many small calls return or throw.
const fs = require('fs');
const os = require('os');
const path = require('path');

function render(value) {
  return JSON.stringify(value, function (key, converted) {
    const raw = this[key];
    if (raw instanceof Uint8Array) return `${raw.constructor.name} ${Buffer.from(raw).toString('hex')}`;
    if (typeof raw === 'bigint') return `${raw}n`;
    return raw === undefined || (typeof raw === 'number' && !Number.isFinite(raw)) ? `(${raw})` : converted;
  });
}

function describeError(error, withMessage = true) {
  const { name, code, errno, syscall, path, dest, message } = error;
  const fields = withMessage ? [name, code, errno, syscall, path, dest, message] : [name, code];
  return `throws ${fields.filter((field) => field !== undefined).join(' | ')}`;
}

let count = 0;
function report(actions, withMessage) {
  for (const action of actions) {
    try {
      console.log(++count, render(action()));
    } catch (error) {
      console.log(count, describeError(error, withMessage));
    }
  }
}

exports.render = render;
exports.describeError = describeError;
exports.show = (...actions) => report(actions, true);
/** For errors whose wording is not part of Node's interface. */
exports.showCodes = (...actions) => report(actions, false);

exports.showLater = async (...actions) => {
  for (const action of actions) console.log(++count, await action().then(render, describeError));
};

/** Resolves with all the arguments that a callback gets. */
exports.called = (fn, ...args) =>
  new Promise((resolve, reject) => fn(...args, (...got) => (got[0] instanceof Error ? reject(got[0]) : resolve(got))));

exports.enterScratchDirectory = () => {
  const directory = fs.mkdtempSync(path.join(os.tmpdir(), 'loopscope-'));
  process.chdir(directory);
  process.on('exit', () => fs.rmSync(directory, { recursive: true }));
};

// Node sets a spare descriptor aside when it first opens a pipe. That must come before any count.
void process.stdout;

/** Leaves out the runtime's own pollers, which it opens when it sees fit. */
exports.openDescriptors = () =>
  fs.readdirSync('/proc/self/fd').filter((fd) => {
    try {
      return !/eventpoll|eventfd|timerfd|io_uring/.test(fs.readlinkSync(`/proc/self/fd/${fd}`));
    } catch {
      return false; // It was the listing's own.
    }
  }).length;

/** A seeded source of whole numbers below a limit. */
exports.seeded = (seed) => (limit) => (seed = (seed * 48271) % 2147483647) % limit;
