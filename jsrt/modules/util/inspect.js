'use strict';
// util.inspect: walks a value and prints it as Node does.

const { layOut } = require('./layout.js');
const { heading, isIndex, plural, shapeOf } = require('./shapes.js');
const { colors, numberText, paint, quote } = require('./text.js');

const { kindOf, proxyParts } = binding('util');
const custom = Symbol.for('nodejs.util.inspect.custom');

/** Deeper than this nothing is shown, whatever the depth asked for: the engine cannot recover from a full stack. */
const MAX_DEPTH = 500;
/** Listing a list's keys costs as much as its length, so a longer one shows only its items. */
const MAX_LIST_FOR_KEYS = 10_000;
const MIN_SPLIT_STRING = 16;

/** @type {Record<string, any>} */
const defaultOptions = {
  showHidden: false,
  depth: 2,
  colors: false,
  customInspect: true,
  showProxy: false,
  maxArrayLength: 100,
  maxStringLength: 10_000,
  breakLength: 80,
  compact: 3,
  sorted: false,
  getters: false,
  numericSeparator: false,
};

/**
 * The name of the nearest class that object is an instance of; null if it has no prototype.
 * @type {(object: object) => string | null}
 */
function className(object) {
  for (let link = object; link !== null; link = Object.getPrototypeOf(link)) {
    const Class = Object.getOwnPropertyDescriptor(link, 'constructor')?.value;
    if (
      typeof Class === 'function' &&
      Class.name !== '' &&
      Object.prototype.isPrototypeOf.call(Class.prototype ?? {}, object)
    ) {
      return String(Class.name);
    }
  }
  const parent = Object.getPrototypeOf(object);
  return parent === null ? null : `Object <${inspect(parent, { depth: -1, customInspect: false })}>`;
}

/** One call of inspect. */
class Printer {
  /** The objects being printed, outermost first. @type {object[]} */
  path = [];
  /** The numbers of the objects that contain themselves. @type {Map<object, number> | undefined} */
  references;
  indent = 0;
  /** The level of the object most recently opened. */
  lastLevel = 0;

  /** @param {Record<string, any>} options */
  constructor(options) {
    this.options = options;
    options.maxArrayLength ??= Infinity;
    options.maxStringLength ??= Infinity;
    this.depth = Math.min(options.depth ?? Infinity, MAX_DEPTH);
  }

  /** @param {object} changes */
  derive(changes) {
    return new Printer({ ...this.options, ...changes });
  }

  /** @type {(text: string, kind: string) => string} */
  style(text, kind) {
    const codes = this.options.colors && inspect.colors[inspect.styles[kind]];
    return codes ? paint(text, codes) : text;
  }

  /** @type {(value: any) => string} */
  show(value) {
    switch (typeof value) {
      case 'string':
        return this.string(value);
      case 'number':
      case 'bigint':
        return this.style(numberText(value, this.options.numericSeparator), typeof value);
      case 'object':
      case 'function':
        return value === null ? this.style('null', 'null') : this.reference(value);
      default:
        return this.style(String(value), typeof value);
    }
  }

  /** @type {(value: unknown, step?: number) => string} */
  nested(value, step = 2) {
    this.indent += step;
    const text = this.show(value);
    this.indent -= step;
    return text;
  }

  /** @param {string} whole */
  string(whole) {
    const { maxStringLength, breakLength, compact } = this.options;
    const text = whole.slice(0, maxStringLength);
    const rest = text.length < whole.length ? `... ${plural(whole.length - text.length, 'more character')}` : '';
    const splits = compact !== true && text.length > MIN_SPLIT_STRING && text.length > breakLength - this.indent - 4;
    const lines = (splits && text.match(/[^\n]*\n|[^\n]+/g)) || [text];
    return lines.map((line) => this.style(quote(line), 'string')).join(` +\n${' '.repeat(this.indent + 2)}`) + rest;
  }

  /** @type {(given: any) => string} */
  reference(given) {
    let value = given;
    while (kindOf(value) === 'Proxy') {
      const parts = proxyParts(value);
      if (parts.length === 0) return this.style('<Revoked Proxy>', 'special');
      if (this.options.showProxy) return `Proxy ${this.show(parts)}`;
      value = parts[0];
    }
    const method = this.options.customInspect && value[custom];
    if (typeof method === 'function' && method !== inspect && value.constructor?.prototype !== value) {
      const depth = this.options.depth === null ? null : this.options.depth - this.path.length;
      const options = { ...this.options, depth, stylize: this.style.bind(this) };
      const result = method.call(given, depth, options, inspect);
      if (typeof result === 'string') return result.replaceAll('\n', `\n${' '.repeat(this.indent)}`);
      if (result !== given) return this.show(result);
    }
    if (!this.path.includes(value)) return this.object(value);
    this.references ??= new Map();
    if (!this.references.has(value)) this.references.set(value, this.references.size + 1);
    return this.style(`[Circular *${this.references.get(value)}]`, 'special');
  }

  /** @type {(value: any, shape: import('./shapes.js').Shape) => PropertyKey[]} */
  keys(value, { isList, omit, reveal = [] }) {
    const own =
      isList && value.length > MAX_LIST_FOR_KEYS ? Object.getOwnPropertySymbols(value) : Reflect.ownKeys(value);
    const keys = own.filter((key) => this.isShown(value, key) && !(isList && isIndex(key)) && !omit?.(key));
    return [...keys, ...reveal.filter((key) => !keys.includes(key))];
  }

  /** @type {(value: object, key: PropertyKey) => boolean} */
  isShown(value, key) {
    return this.options.showHidden || Object.prototype.propertyIsEnumerable.call(value, key);
  }

  /** @type {(value: any) => string} */
  object(value) {
    const name = className(value);
    const tag = value[Symbol.toStringTag];
    const tagShows =
      typeof tag === 'string' && tag !== name && !Object.prototype.propertyIsEnumerable.call(value, Symbol.toStringTag);
    const identity = { name, tag: tagShows ? tag : '' };
    const shape = shapeOf(this, value, identity);
    const keys = this.keys(value, shape);
    const { isList } = shape;
    const close = isList ? ']' : '}';
    let { base = '', open = '{' } = shape;
    if (keys.length === 0 && !shape.items) return base ? this.style(base, shape.style ?? '') : open + close;

    const level = this.path.length;
    if (level > this.depth) {
      if (shape.style === 'regexp') return this.style(base, shape.style);
      const title = heading(identity, isList ? 'Array' : 'Object').trimEnd();
      return this.style(name === null ? title : `[${title}]`, 'special');
    }
    this.path.push(value);
    this.lastLevel = level;
    const items = shape.items?.() ?? [];
    const properties = keys.map((key) => this.property(value, key, isList));
    this.path.pop();

    const { sorted } = this.options;
    const order = typeof sorted === 'function' ? sorted : undefined;
    const entries = [...items, ...(sorted && isList ? properties.sort(order) : properties)];
    if (sorted && !isList) entries.sort(order);
    const number = this.references?.get(value);
    const mark = number && this.style(`<ref *${number}>`, 'special');
    if (mark && this.options.compact === true) open = `${mark} ${open}`;
    else if (mark) base = `${mark} ${base}`.trimEnd();
    const block = { base, open, close, entries, list: isList && value, height: this.lastLevel - level };
    return layOut(block, this.options, this.indent);
  }

  /** @type {(owner: any, key: PropertyKey, step?: number) => string} */
  propertyValue(owner, key, step) {
    const { value, get, set } = Object.getOwnPropertyDescriptor(owner, key) ?? { value: owner[key] };
    if (!get && !set) return this.nested(value, step);
    const label = get && set ? 'Getter/Setter' : get ? 'Getter' : 'Setter';
    const { getters } = this.options;
    if (!get || !(getters === true || getters === (set ? 'set' : 'get'))) return this.style(`[${label}]`, 'special');
    /** @param {string} text */
    const within = (text) => `${this.style(`[${label}:`, 'special')} ${text}${this.style(']', 'special')}`;
    let result;
    try {
      result = get.call(owner);
    } catch (error) {
      return within(`<Inspection threw (${/** @type {any} */ (error)?.message})>`);
    }
    const text = this.nested(result);
    return typeof result === 'object' && result !== null
      ? `${this.style(`[${label}]`, 'special')} ${text}`
      : within(text);
  }

  /** @type {(owner: any, key: any, inList?: boolean) => string} */
  property(owner, key, inList) {
    const hangs = this.options.compact === true && !inList;
    const text = this.propertyValue(owner, key, hangs ? 3 : 2);
    const gap = hangs && text.length > this.options.breakLength ? `\n${' '.repeat(this.indent + 3)}` : ' ';
    let label;
    if (typeof key === 'symbol') label = this.style(String(key), 'symbol');
    else if (key === '__proto__') label = "['__proto__']";
    else label = /^[a-zA-Z_]\w*$/.test(key) ? key : this.style(quote(key), 'string');
    if (!Object.hasOwn(owner, key)) return `${this.style(`[${label}]`, 'string')}:${gap}${text}`;
    return `${Object.prototype.propertyIsEnumerable.call(owner, key) ? label : `[${label}]`}:${gap}${text}`;
  }
}

/**
 * @param {unknown} value
 * @param {...any} settings Options, or showHidden, depth and colors.
 * @returns {string}
 */
function inspect(value, ...settings) {
  const [first, depth, colored] = settings;
  const options = { ...defaultOptions };
  if (depth !== undefined) options.depth = depth;
  if (colored !== undefined) options.colors = colored;
  return new Printer(Object.assign(options, typeof first === 'boolean' ? { showHidden: first } : first)).show(value);
}

inspect.custom = custom;
inspect.colors = colors;
/** @type {Record<string, string>} */
inspect.styles = {
  special: 'cyan',
  number: 'yellow',
  bigint: 'yellow',
  boolean: 'yellow',
  undefined: 'grey',
  null: 'bold',
  string: 'green',
  symbol: 'green',
  date: 'magenta',
  regexp: 'red',
  module: 'underline',
};
Object.defineProperty(inspect, 'defaultOptions', {
  get: () => defaultOptions,
  set(options) {
    require('../internal/validate.js').validateObject(options, 'options');
    Object.assign(defaultOptions, options);
  },
});

module.exports = { Printer, inspect };
