'use strict';

/** @type {(value: unknown, options?: object) => string} */
const inspect = (value, options) => require('./inspect.js').inspect(value, options);

/**
 * Whether the program, rather than the language, says how object becomes a string.
 * @param {any} object
 */
function hasOwnText(object) {
  return ['toString', Symbol.toPrimitive].some((key) => {
    const method = object[key];
    if (typeof method !== 'function') return false;
    return Object.hasOwn(object, key) || !Function.prototype.toString.call(method).includes('[native code]');
  });
}

/** @type {(n: number | bigint, options: any) => string} */
const number = (n, options) => require('./text.js').numberText(n, options?.numericSeparator);

/** @type {(parse: (value: any) => number, keepsBigInt: boolean) => (value: unknown, options: any) => string} */
const numeric = (parse, keepsBigInt) => (value, options) => {
  if (typeof value === 'symbol') return 'NaN';
  return number(keepsBigInt && typeof value === 'bigint' ? value : parse(value), options);
};

/** @type {Record<string, (value: any, options: any) => string>} */
const SPECIFIERS = {
  s(value, options) {
    if (typeof value === 'number' || typeof value === 'bigint') return number(value, options);
    if (typeof value !== 'object' || value === null || hasOwnText(value)) return String(value);
    return inspect(value, { ...options, depth: 0, colors: false, compact: 3 });
  },
  d: numeric(Number, true),
  i: numeric(parseInt, true),
  f: numeric(parseFloat, false),
  j(value) {
    try {
      return JSON.stringify(value);
    } catch (error) {
      if (error instanceof TypeError && error.message.includes('circular')) return '[Circular]';
      throw error;
    }
  },
  o: (value, options) => inspect(value, { ...options, showHidden: true, showProxy: true, depth: 4 }),
  O: inspect,
  c: () => '',
};

/** @type {(options: object | undefined, args: any[]) => string} */
function render(options, args) {
  const parts = [];
  let next = 0;
  if (typeof args[0] === 'string' && args.length > 1) {
    const template = args[next++];
    let text = '';
    let from = 0;
    for (let at = template.indexOf('%'); at !== -1; at = template.indexOf('%', at + 2)) {
      const letter = template[at + 1];
      if (letter !== '%' && (next === args.length || !Object.hasOwn(SPECIFIERS, letter))) continue;
      text += template.slice(from, at) + (letter === '%' ? '%' : SPECIFIERS[letter](args[next++], options));
      from = at + 2;
    }
    parts.push(text + template.slice(from));
  }
  for (const arg of args.slice(next)) parts.push(typeof arg === 'string' ? arg : inspect(arg, options));
  return parts.join(' ');
}

/** @param {...unknown} args */
const format = (...args) => render(undefined, args);

/** @type {(options: object, ...args: unknown[]) => string} */
function formatWithOptions(options, ...args) {
  require('../internal/validate.js').validateObject(options, 'inspectOptions');
  return render(options, args);
}

module.exports = { format, formatWithOptions };
