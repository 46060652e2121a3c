'use strict';
// How each kind of object looks under inspect, apart from its ordinary properties.

const types = require('./types.js');

const { kindOf, promiseParts } = binding('util');

/** @typedef {import('./inspect.js').Printer} Printer */

/**
 * @typedef {object} Shape
 * @property {string} [base] Text for the object itself. With no properties to show, it is all there is.
 * @property {string} [style] The colour of the base.
 * @property {string} [open]
 * @property {boolean} [isList] Whether its indexes are among its items, and its brackets square.
 * @property {() => string[]} [items] Entries that come before the properties.
 * @property {string[]} [reveal] Properties shown although they are not enumerable.
 * @property {(key: PropertyKey) => boolean} [omit]
 */

/** @typedef {{name: string | null, tag: string}} Identity An object's class, and its tag if that differs. */

/** @type {(count: number, noun: string) => string} */
const plural = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;

/**
 * The class, size and tag that stand before a bracket.
 * @type {(identity: Identity, fallback: string, size?: number) => string}
 */
function heading({ name, tag }, fallback, size) {
  const count = size === undefined ? '' : `(${size})`;
  const title = name === null ? `[${fallback}${count}: null prototype] ` : `${name}${count} `;
  return tag === '' || tag === (name ?? fallback) ? title : `${title}[${tag}] `;
}

/** @type {(printer: Printer, array: any) => string[]} */
function listItems(printer, array) {
  const items = [];
  /** The indexes that exist, looked up only once a hole is met. @type {number[] | undefined} */
  let present;
  let index = 0;
  while (index < array.length && items.length < printer.options.maxArrayLength) {
    if (Object.hasOwn(array, index)) {
      items.push(printer.propertyValue(array, index++));
      continue;
    }
    present ??= Object.keys(array).filter(isIndex).map(Number).reverse();
    while (present.length > 0 && present[present.length - 1] < index) present.pop();
    const next = present.at(-1) ?? array.length;
    items.push(printer.style(`<${plural(next - index, 'empty item')}>`, 'undefined'));
    index = next;
  }
  if (index < array.length) items.push(`... ${plural(array.length - index, 'more item')}`);
  return items;
}

/** @type {(printer: Printer, values: Iterable<any>, size: number, show: (item: any) => string) => string[]} */
function collectionItems(printer, values, size, show) {
  const items = [];
  for (const item of values) {
    if (items.length >= printer.options.maxArrayLength) break;
    items.push(show(item));
  }
  if (items.length < size) items.push(`... ${plural(size - items.length, 'more item')}`);
  return items;
}

/** @param {PropertyKey} key */
const isIndex = (key) => typeof key === 'string' && String(Number(key) >>> 0) === key;

/** @type {(fn: Function, identity: Identity) => string} */
function functionBase(fn, { name, tag }) {
  const source = Function.prototype.toString.call(fn);
  if (/^class[\s{]/.test(source) && !/^class\s*\(/.test(source)) {
    const parent = Object.getPrototypeOf(fn)?.name;
    return `[class ${(Object.hasOwn(fn, 'name') && fn.name) || '(anonymous)'}${parent ? ` extends ${parent}` : ''}]`;
  }
  const kind = types.isAsyncFunction(fn)
    ? 'AsyncFunction'
    : types.isGeneratorFunction(fn)
      ? 'GeneratorFunction'
      : 'Function';
  const base = `[${kind}${name === null ? ' (null prototype)' : ''}${fn.name ? `: ${String(fn.name)}` : ' (anonymous)'}]`;
  return base + (name !== null && name !== kind ? ` ${name}` : '') + (tag ? ` [${tag}]` : '');
}

/** @type {(printer: Printer, error: any, identity: Identity) => Shape} */
function errorShape(printer, error, { name, tag }) {
  let text = error.stack ? String(error.stack).replace(/\n$/, '') : Error.prototype.toString.call(error);
  const stack = text;
  // A subclass that sets no name still shows as itself.
  const title = String(error.name ?? 'Error');
  if (name && title.endsWith('Error') && text.startsWith(title) && name !== title) {
    if (/^($|[:\n])/.test(text.slice(title.length))) {
      const shown = heading({ name, tag }, 'Error').trimEnd();
      text = (shown.includes(title) ? shown : `${shown} [${title}]`) + text.slice(title.length);
    }
  }
  if (!/\n\s+at /.test(text)) text = `[${text}]`;
  return {
    base: text.replaceAll('\n', `\n${' '.repeat(printer.indent)}`),
    reveal: ['cause', 'errors'].filter((key) => key in error && (key === 'cause' || Array.isArray(error.errors))),
    omit: (key) =>
      !printer.options.showHidden &&
      (key === 'name' || key === 'message' || key === 'stack') &&
      typeof error[key] === 'string' &&
      stack.includes(error[key].trimEnd()),
  };
}

/** @type {(printer: Printer, box: any, identity: Identity) => Shape} */
function boxShape(printer, box, { name, tag }) {
  const kind = types.isBigIntObject(box) ? 'BigInt' : types.isSymbolObject(box) ? 'Symbol' : kindOf(box);
  const primitive = /** @type {any} */ (globalThis)[kind].prototype.valueOf.call(box);
  const subclass = name === kind ? '' : ` (${name ?? 'null prototype'})`;
  const text = printer.derive({ colors: false }).show(primitive);
  return { base: `[${kind}${subclass}: ${text}]${tag ? ` [${tag}]` : ''}`, style: kind.toLowerCase(), omit: isIndex };
}

/** @type {(printer: Printer, buffer: ArrayBuffer) => string} */
function bufferContents(printer, buffer) {
  const shown = Math.min(buffer.byteLength, printer.options.maxArrayLength);
  const bytes = shown === 0 ? [] : Array.from(new Uint8Array(buffer, 0, shown));
  const hex = bytes.map((byte) => byte.toString(16).padStart(2, '0')).join(' ');
  const rest = shown < buffer.byteLength ? ` ... ${plural(buffer.byteLength - shown, 'more byte')}` : '';
  return `${printer.style('[Uint8Contents]', 'special')}: <${hex}${rest}>`;
}

/** @type {(printer: Printer, promise: Promise<unknown>) => string} */
function promiseContents(printer, promise) {
  const [state, result] = promiseParts(promise);
  if (state === 'pending') return printer.style('<pending>', 'special');
  return (state === 'rejected' ? `${printer.style('<rejected>', 'special')} ` : '') + printer.nested(result);
}

/** @type {(printer: Printer, value: any, identity: Identity) => Shape} */
function shapeOf(printer, value, identity) {
  const kind = kindOf(value);
  const isPlain = identity.tag === '' && identity.name === kind;
  /** @type {(fallback: string, size?: number) => string} */
  const brace = (fallback, size) => `${heading(identity, fallback, size)}{`;
  /** @type {(text: string, style: string) => Shape} */
  const atom = (text, style) => ({ base: isPlain ? text : heading(identity, kind) + text, style });

  if (typeof value === 'function') return { base: functionBase(value, identity), style: 'special' };
  if (kind === 'Arguments') return { open: '[Arguments] {' };
  if (kind === 'Array' || types.isTypedArray(value)) {
    const open = isPlain ? '[' : `${heading(identity, kind, value.length)}[`;
    return { open, isList: true, items: value.length > 0 ? () => listItems(printer, value) : undefined };
  }
  switch (kind) {
    case 'Set': {
      const values = [...Set.prototype.values.call(value)];
      const items = () => collectionItems(printer, values, values.length, (item) => printer.nested(item));
      return { open: brace(kind, values.length), items: values.length > 0 ? items : undefined };
    }
    case 'Map': {
      const pairs = [...Map.prototype.entries.call(value)];
      const show = (/** @type {unknown[]} */ [key, item]) => `${printer.nested(key)} => ${printer.nested(item)}`;
      const items = () => collectionItems(printer, pairs, pairs.length, show);
      return { open: brace(kind, pairs.length), items: pairs.length > 0 ? items : undefined };
    }
    case 'RegExp':
      return atom(RegExp.prototype.toString.call(identity.name === null ? new RegExp(value) : value), 'regexp');
    case 'Date': {
      const date = new Date(value);
      return atom(Number.isNaN(date.getTime()) ? 'Invalid Date' : date.toISOString(), 'date');
    }
    case 'ArrayBuffer':
      return { open: brace(kind), items: () => [bufferContents(printer, value)], reveal: ['byteLength'] };
    case 'Promise':
      return { open: brace(kind), items: () => [promiseContents(printer, value)] };
  }
  if (kind === 'Error' || value instanceof Error) return errorShape(printer, value, identity);
  if (isPlain && kind === 'Object') return { open: '{' };
  if (types.isBoxedPrimitive(value)) return boxShape(printer, value, identity);
  if (types.isDataView(value)) return { open: brace('DataView'), reveal: ['byteLength', 'byteOffset', 'buffer'] };
  if (types.isWeakMap(value) || types.isWeakSet(value)) {
    return { open: brace(identity.tag), items: () => [printer.style('<items unknown>', 'special')] };
  }
  return { open: brace('Object') };
}

module.exports = { heading, isIndex, plural, shapeOf };
