'use strict';
// The global console and its class. Logging plain strings and numbers loads no other file.

/**
 * @typedef {object} State What one console remembers.
 * @property {any} console
 * @property {any} options As given to the constructor.
 * @property {string} indent
 * @property {Map<string, number>} [counts]
 * @property {Map<string, number>} [timers]
 */

const extras = () => /** @type {any} */ (require('./extras.js'));
const EXTRA_METHODS =
  'dir time timeEnd timeLog trace assert clear count countReset group groupCollapsed groupEnd table';

/**
 * The line for arguments that need neither inspection nor substitution, or else undefined.
 * @type {(args: any[], stream: any, options: any) => string | undefined}
 */
function plainLine(args, stream, options) {
  if (args.length > 1 && typeof args[0] === 'string' && args[0].includes('%')) return undefined;
  for (const arg of args) {
    if (typeof arg === 'string') continue;
    const plain = typeof arg === 'boolean' || (typeof arg === 'number' && !Object.is(arg, -0));
    if (!plain || stream.isTTY || options.colorMode === true || options.inspectOptions) return undefined;
  }
  return args.join(' ');
}

/** @type {(state: State, name: 'stdout' | 'stderr', args: any[]) => void} */
function print(state, name, args) {
  const { options, indent } = state;
  const stream = options[name];
  let line = plainLine(args, stream, options) ?? extras().format(options, stream, args);
  if (indent !== '') line = indent + line.replaceAll('\n', `\n${indent}`);
  if (options.ignoreErrors === false) {
    stream.write(`${line}\n`);
    return;
  }
  try {
    stream.write(`${line}\n`, (/** @type {unknown} */ error) => {
      if (error && !stream._writableState?.errorEmitted) stream.once('error', () => {});
    });
  } catch {
    // A console that ignores errors does not bring the program down with its stream.
  }
}

/**
 * Gives target the methods of a console. They ignore `this`, as programs pass them around bare.
 * @type {(target: any, options: any) => any}
 */
function equip(target, options) {
  /** @type {State} */
  const state = { console: target, options, indent: '' };
  /** @type {(name: string, method: (...args: any[]) => void) => void} */
  const define = (name, method) => {
    // A subclass's own method wins.
    const override = target[name] !== Console.prototype[/** @type {never} */ (name)] && target[name];
    target[name] = Object.defineProperty(override ? override.bind(target) : method, 'name', { value: name });
    if (override) bare.set(target, { ...bare.get(target), [name]: method });
  };
  for (const name of ['log', 'info', 'debug', 'dirxml']) define(name, (...args) => print(state, 'stdout', args));
  for (const name of ['warn', 'error']) define(name, (...args) => print(state, 'stderr', args));
  for (const name of EXTRA_METHODS.split(' ')) define(name, (...args) => void extras()[name](state, ...args));
  return target;
}

/** The methods that a subclass has overridden, for its calls to super. @type {WeakMap<object, any>} */
const bare = new WeakMap();

/**
 * @this {any}
 * @param {...any} args Options, or stdout, stderr and ignoreErrors.
 * @returns {any}
 */
function Console(...args) {
  return equip(this instanceof Console ? this : Object.create(Console.prototype), extras().readOptions(...args));
}

for (const name of `log info debug dirxml warn error ${EXTRA_METHODS}`.split(' ')) {
  /** @type {any} */ (Console.prototype)[name] = function (/** @type {unknown[]} */ ...args) {
    (bare.get(this)?.[name] ?? this[name])(...args);
  };
}

/**
 * Stands for process.stdout or process.stderr, which are costly to make. It never fails.
 * @type {(fd: number, name: 'stdout' | 'stderr') => object}
 */
function standardStream(fd, name) {
  const { print: write, isTerminal } = binding('process');
  return {
    isTTY: isTerminal(fd),
    getColorDepth: () => process[name].getColorDepth(),
    write: (/** @type {string} */ text) => write(fd, text),
  };
}

const globalConsole = equip(Object.create(Console.prototype), {
  stdout: standardStream(1, 'stdout'),
  stderr: standardStream(2, 'stderr'),
  ignoreErrors: false,
});
globalConsole.Console = Console;
// Node's do nothing either, unless an inspector is attached.
for (const name of ['profile', 'profileEnd', 'timeStamp']) globalConsole[name] = () => {};
Object.defineProperties(globalConsole, {
  _stdout: { get: () => process.stdout, configurable: true },
  _stderr: { get: () => process.stderr, configurable: true },
  [Symbol.toStringTag]: { value: 'console', configurable: true },
});

module.exports = globalConsole;
