const { format, inspect } = require('util');
const { picker } = require('../scenario.js');

class Point {
  x = 1;
}
class Bag extends Map {}
class Row extends Array {}
class LateError extends Error {}
const withStack = (error, frames = '\n    at f (a.js:1:1)') => Object.assign(error, { stack: `${error}${frames}` });
const ring = { list: [] };
ring.list.push(ring, ring.list);
const rejected = Promise.reject(3);
rejected.catch(() => {});
const range = (length, fn) => Array.from({ length }, (_, i) => fn(i));

const values = [
  [undefined, null, true, -0, 1e21, 12n, NaN, Symbol('s')],
  ["it's", `'"`, '\'"`', 'a\n\t\x01\x7f\\', '\ud800 😀', 'line of some length\n'.repeat(6)],
  { 'a-b': 1, 2: 2, $: 3, [Symbol('k')]: 4, ['__proto__']: 5 },
  { a: { b: { c: { d: 1 }, e: [1], f: new Point(), g: {}, h: new Map([[1, 2]]), i: Object.create(null) } } },
  [function named() {}, () => {}, async function later() {}, function* steps() {}, Point, Bag, class {}],
  [Object.assign(function f() {}, { a: 1 }), Object.assign([1], { a: 1 }), Object.assign(/a/g, { a: 1 })],
  [new Point(), new Bag([[{ a: 1 }, [2]]]), Row.from([1]), new Set(['a']), new Map(), new WeakSet(), new WeakMap()],
  [Object.assign(Object.create(null), { a: 1 }), Object.create({ a: 1 }), Object.setPrototypeOf([1], null), Math, JSON],
  [new Date(0), new Date(NaN), Object(1), Object('ab'), Object(false), Object(1n), Object(Symbol('s'))],
  [new Uint8Array(2), new Float64Array(0), new BigInt64Array(1), new ArrayBuffer(2), Buffer.from('hi')],
  new DataView(new ArrayBuffer(2)),
  [Promise.resolve({ a: 1 }), new Promise(() => {}), rejected],
  [Object.assign(new Array(9), { 2: 1, 3: 2 }), new Array(1e6)],
  { get a() { return 1; }, set b(_) {}, get c() { return { d: 1 }; }, set c(_) {} },
  (function () { return arguments; })(1, 'a'),
  ring,
  [withStack(new TypeError('t')), withStack(new LateError('l')), withStack(new Error('bare'), '')],
  withStack(Object.assign(new Error('outer', { cause: withStack(new Error('inner')) }), { code: 'E' })),
  { nested: withStack(new AggregateError([1], 'many')) },
  { a: { [inspect.custom]: (depth, options) => `${options.stylize('x', 'number')}\n${depth}` } },
  { [inspect.custom]: () => ({ other: 1 }) },
  range(120, (i) => i * 37),
  range(30, (i) => 'é漢'.repeat(i % 4)),
  new Set(range(8, (i) => `item number ${i}`)),
];
const variants = [{}, { depth: 0 }, { compact: false }, { compact: true }, { colors: true }];
variants.push({ sorted: true, getters: true, breakLength: 40 }, { maxArrayLength: 2, maxStringLength: 3, depth: null });
for (const value of values) for (const options of variants) console.log(inspect(value, options));
console.log(inspect(new Proxy({ a: 1 }, {})), inspect([1234567.1234, 1234n], { numericSeparator: true }));
console.log(inspect([1], true), inspect({ a: { b: 1 } }, false, 0));

function randomValue(pick, depth) {
  const children = () => range(pick(0, 1, 2, 3, 7, 12), () => randomValue(pick, depth - pick(1, 2, 9)));
  if (depth <= 0) return pick(1, 4096.5, 'a', 'some longer text', null, true);
  const entries = () => children().map((child, i) => [pick('k', 'longerKey') + i, child]);
  return pick(children, children, () => Object.fromEntries(entries()), () => new Map(entries()))();
}
for (let seed = 0; seed < 60; seed++) console.log(inspect(randomValue(picker(seed), 4), { depth: seed % 5 }));

const own = { toString: () => 'own' };
for (const letter of 'sdifjO') {
  console.log(['1.5x', -0, null, undefined, { a: { b: 1 } }, [7], own, new Point(), ring, Symbol('s')].map((value) => format(`%${letter}`, value)));
}
console.log(format('%s %d %i', 1n, 2n, 3n), format('%s', new Date(0)), format('%s', Buffer.from('b')), format('%o', [1]));
console.log(format('%%'), format('%% %s %s %z %', 'a'), format('%c%s', 'css', 'b', 'c', {}), format(1, '%s', 'a'), format());
