// The parts of the language's library that goja lacks.
const native = binding('weak');

/** @type {(value: unknown, what: string) => void} */
function checkTarget(value, what) {
  if (Object(value) !== value) throw new TypeError(`Invalid ${what}: it must be an object`);
}

class WeakRef {
  #read;

  /** @param {object} target */
  constructor(target) {
    checkTarget(target, 'WeakRef target');
    this.#read = native.refer(target);
  }

  deref() {
    return this.#read();
  }

  get [Symbol.toStringTag]() {
    return 'WeakRef';
  }
}

class FinalizationRegistry {
  #cleanup;
  /** The ways to cancel what was registered with each token. @type {WeakMap<object, Set<() => void>>} */
  #tokens = new WeakMap();

  /** @param {(held: unknown) => void} cleanup */
  constructor(cleanup) {
    if (typeof cleanup !== 'function') throw new TypeError('FinalizationRegistry: cleanup must be callable');
    this.#cleanup = cleanup;
  }

  /** @type {(target: object, held: unknown, token?: object) => void} */
  register(target, held, token) {
    checkTarget(target, 'FinalizationRegistry target');
    if (target === held) throw new TypeError('FinalizationRegistry: the target and the held value must differ');
    /** @type {Set<() => void>} */
    const cancels = (token && this.#tokens.get(token)) ?? new Set();
    if (token !== undefined) this.#tokens.set(token, cancels);
    // The callback is made elsewhere, since a closure made here would keep the target alive.
    /** @type {{cancel: any}} */
    const entry = { cancel: undefined };
    entry.cancel = native.whenCollected(target, finalizer(this.#cleanup, held, cancels, entry));
    cancels.add(entry.cancel);
  }

  /** @param {object} token */
  unregister(token) {
    checkTarget(token, 'unregister token');
    const cancels = [...(this.#tokens.get(token) ?? [])];
    this.#tokens.get(token)?.clear();
    for (const cancel of cancels) cancel();
    return cancels.length > 0;
  }

  get [Symbol.toStringTag]() {
    return 'FinalizationRegistry';
  }
}

/** @type {(cleanup: (held: unknown) => void, held: unknown, cancels: Set<unknown>, entry: {cancel: unknown}) => () => void} */
const finalizer = (cleanup, held, cancels, entry) => () => cancels.delete(entry.cancel) && cleanup(held);

/** @type {(items: any, map?: (item: unknown, index: number) => unknown, receiver?: unknown) => Promise<unknown[]>} */
async function fromAsync(items, map, receiver) {
  const all = [];
  const iterable = items[Symbol.asyncIterator] || items[Symbol.iterator] ? items : Array.from(items);
  for await (const item of iterable) all.push(map === undefined ? item : await map.call(receiver, item, all.length));
  return all;
}

/**
 * Works out RegExp.$1 and its like by matching again.
 * @param {RegExp} pattern
 * @param {unknown} input
 * @param {number | undefined} start Where a single match started; undefined for a call that takes every match.
 * @param {number} group
 */
function lastGroup(pattern, input, start, group) {
  const copy = new RegExp(pattern);
  if (start === undefined && copy.global) return [...String(input).matchAll(copy)].at(-1)?.[group] ?? '';
  copy.lastIndex = start ?? 0;
  return copy.exec(String(input))?.[group] ?? '';
}

module.exports = { WeakRef, FinalizationRegistry, fromAsync, lastGroup };
