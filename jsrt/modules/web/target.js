'use strict';
// Event and EventTarget. There is no tree of targets, so an event neither captures nor bubbles.

const EventEmitter = require('../events/index.js');
const { throwLater } = require('../internal/uncaught.js');
const { validateAbortSignal, validateObject } = require('../internal/validate.js');

/** @typedef {{callback: any, capture: boolean, once: boolean, passive: boolean, unstoppable: boolean, removed: boolean}} Entry */
/** @typedef {{listeners: Map<string, Entry[]>, max: number, warned?: boolean, onChange?: () => void}} TargetState */

const nameSpan = binding('trace').name;
const errors = () => require('../internal/errors.js');

/** An option for the runtime's own listeners, which stopImmediatePropagation must not skip. */
const kUnstoppable = Symbol('unstoppable');
const kInspect = Symbol.for('nodejs.util.inspect.custom');
const PHASES = { NONE: 0, CAPTURING_PHASE: 1, AT_TARGET: 2, BUBBLING_PHASE: 3 };

/** @type {(event: unknown) => any} */
let statusOf;
/** @type {(target: any) => TargetState | undefined} */
let stateOf;

/**
 * Makes inspect show the named properties of a class, and gives it its tag.
 * @type {(Class: Function, fields: string[]) => void}
 */
function present(Class, fields) {
  /** @type {(this: any, depth: number, options: object, inspect: Function) => string} */
  function show(depth, options, inspect) {
    if (depth < 0) return this.constructor.name;
    return `${this.constructor.name} ${inspect(Object.fromEntries(fields.map((key) => [key, this[key]])), options)}`;
  }
  Object.defineProperties(Class.prototype, {
    [Symbol.toStringTag]: { value: Class.name, configurable: true },
    [kInspect]: { value: show, writable: true, configurable: true },
  });
}

/** @param {string} type */
const wrongReceiver = (type) =>
  errors().codedError(TypeError, 'ERR_INVALID_THIS', `Value of "this" must be of type ${type}`);

/** @param {unknown} event */
function ownStatus(event) {
  const status = statusOf(event);
  if (!status) throw wrongReceiver('Event');
  return status;
}

class Event {
  /** @type {any} */
  #status;

  static {
    statusOf = (event) => (typeof event === 'object' && event !== null && #status in event ? event.#status : undefined);
  }

  /** @param {...any} args The type and options. */
  constructor(...args) {
    if (args.length === 0) throw errors().missingArgs('type');
    const options = args[1] ?? {};
    validateObject(options, 'options');
    this.#status = {
      type: `${args[0]}`,
      bubbles: Boolean(options.bubbles),
      cancelable: Boolean(options.cancelable),
      composed: Boolean(options.composed),
      timeStamp: performance.now(),
      defaultPrevented: false,
      cancelBubble: false,
      isTrusted: false,
      eventPhase: PHASES.NONE,
      target: null,
      currentTarget: null,
    };
  }

  /** @param {...any} args The type, bubbles and cancelable. */
  initEvent(...args) {
    const status = ownStatus(this);
    if (args.length === 0) throw errors().missingArgs('type');
    if (status.currentTarget) return;
    Object.assign(status, { type: `${args[0]}`, bubbles: Boolean(args[1]), cancelable: Boolean(args[2]) });
  }

  preventDefault() {
    const status = ownStatus(this);
    if (status.cancelable && !status.passive) status.defaultPrevented = true;
  }

  stopPropagation() {
    ownStatus(this).cancelBubble = true;
  }

  stopImmediatePropagation() {
    Object.assign(ownStatus(this), { cancelBubble: true, stopped: true });
  }

  composedPath() {
    const { currentTarget } = ownStatus(this);
    return currentTarget ? [currentTarget] : [];
  }

  get srcElement() {
    return ownStatus(this).target;
  }

  get returnValue() {
    return !ownStatus(this).defaultPrevented;
  }

  get cancelBubble() {
    return ownStatus(this).cancelBubble;
  }

  set cancelBubble(value) {
    if (value) this.stopPropagation();
  }
}

for (const name of 'type bubbles cancelable composed timeStamp defaultPrevented isTrusted eventPhase target currentTarget'.split(
  ' ',
)) {
  Object.defineProperty(Event.prototype, name, {
    enumerable: true,
    configurable: true,
    get() {
      return ownStatus(this)[name];
    },
  });
}
for (const [name, value] of Object.entries(PHASES)) Object.defineProperty(Event, name, { value, enumerable: true });
present(Event, ['type', 'defaultPrevented', 'cancelable', 'timeStamp']);

class CustomEvent extends Event {
  #detail;

  /** @param {...any} args The type and options. */
  constructor(...args) {
    super(...args);
    this.#detail = args[1]?.detail ?? null;
  }

  get detail() {
    if (!(#detail in this)) throw wrongReceiver('CustomEvent');
    return this.#detail;
  }
}
present(CustomEvent, ['type', 'defaultPrevented', 'cancelable', 'timeStamp']);

/** @type {(target: unknown) => TargetState} */
function ownState(target) {
  const state = stateOf(target);
  if (!state) throw wrongReceiver('EventTarget');
  return state;
}

/** @type {(state: TargetState, type: string, callback: unknown, capture: boolean) => Entry | undefined} */
const findEntry = (state, type, callback, capture) =>
  state.listeners.get(type)?.find((entry) => entry.callback === callback && entry.capture === capture);

/** @type {(state: TargetState, type: string, entry: Entry | undefined) => void} */
function removeEntry(state, type, entry) {
  if (!entry || entry.removed) return;
  entry.removed = true;
  const rest = (state.listeners.get(type) ?? []).filter((other) => other !== entry);
  if (rest.length > 0) state.listeners.set(type, rest);
  else state.listeners.delete(type);
  state.onChange?.();
}

/** @type {(callback: any, target: unknown, event: unknown) => void} */
function invoke(callback, target, event) {
  try {
    const isFunction = typeof callback === 'function';
    nameSpan(isFunction ? callback : callback.handleEvent);
    const result = isFunction ? callback.call(target, event) : callback.handleEvent?.(event);
    if (typeof result?.then === 'function') result.then(undefined, throwLater);
  } catch (error) {
    throwLater(error);
  }
}

class EventTarget {
  /** @type {TargetState} */
  #state = { listeners: new Map(), max: EventEmitter.defaultMaxListeners };

  static {
    stateOf = (target) =>
      typeof target === 'object' && target !== null && #state in target ? target.#state : undefined;
  }

  /** @param {...any} args The type, listener and options. */
  addEventListener(...args) {
    const state = ownState(this);
    if (args.length < 2) throw errors().missingArgs('type', 'listener');
    const [, callback, given] = args;
    const options = typeof given === 'boolean' ? { capture: given } : (given ?? {});
    if (Object(options) !== options) throw errors().invalidArgType('options', 'object', options);
    validateAbortSignal(options.signal, 'options.signal');
    if (callback == null) {
      const warning = new Error(`addEventListener called with ${callback} which has no effect.`);
      process.emitWarning(
        Object.assign(warning, { name: 'AddEventListenerArgumentTypeWarning', target: this, type: args[0] }),
      );
      return;
    }
    if (Object(callback) !== callback) throw errors().invalidArgType('listener', 'EventListener', callback);
    const type = `${args[0]}`;
    const capture = Boolean(options.capture);
    if (options.signal?.aborted || findEntry(state, type, callback, capture)) return;

    const { once, passive, [kUnstoppable]: unstoppable } = options;
    const entry = { callback, capture, once, passive, unstoppable, removed: false };
    const entries = state.listeners.get(type) ?? [];
    entries.push(entry);
    state.listeners.set(type, entries);
    options.signal?.addEventListener('abort', () => removeEntry(state, type, entry), {
      once: true,
      [kUnstoppable]: true,
    });
    if (state.max > 0 && entries.length > state.max && !state.warned) {
      state.warned = true;
      require('../events/diagnose.js').warnOfLeak(this, type, entries.length, state.max, 'EventTarget');
    }
    state.onChange?.();
  }

  /** @param {...any} args The type, listener and options. */
  removeEventListener(...args) {
    const state = ownState(this);
    if (args.length < 2) throw errors().missingArgs('type', 'listener');
    const type = `${args[0]}`;
    removeEntry(state, type, findEntry(state, type, args[1], args[2] === true || args[2]?.capture === true));
  }

  /** @param {...unknown} args The event. */
  dispatchEvent(...args) {
    const state = ownState(this);
    if (args.length === 0) throw errors().missingArgs('event');
    const [event] = args;
    const status = statusOf(event);
    if (!status) throw errors().invalidArgType('event', 'Event', event);
    if (status.currentTarget) {
      throw errors().codedError(Error, 'ERR_EVENT_RECURSION', `The event "${status.type}" is already being dispatched`);
    }
    Object.assign(status, { target: this, currentTarget: this, eventPhase: PHASES.AT_TARGET });
    for (const entry of state.listeners.get(status.type)?.slice() ?? []) {
      if (entry.removed || (status.stopped && !entry.unstoppable)) continue;
      if (entry.once) removeEntry(state, status.type, entry);
      status.passive = entry.passive;
      invoke(entry.callback, this, event);
    }
    Object.assign(status, { currentTarget: null, eventPhase: PHASES.NONE, passive: false });
    return !status.defaultPrevented;
  }
}
present(EventTarget, []);

/**
 * Dispatches an event that comes from the runtime itself.
 * @type {(target: EventTarget, event: Event) => void}
 */
function fire(target, event) {
  statusOf(event).isTrusted = true;
  EventTarget.prototype.dispatchEvent.call(target, event);
}

/**
 * Gives a class of targets a property such as onabort.
 * @type {(Class: Function, type: string) => void}
 */
function defineHandler(Class, type) {
  /** @type {WeakMap<object, {handler: any, listener: Function}>} */
  const slots = new WeakMap();
  Object.defineProperty(Class.prototype, `on${type}`, {
    enumerable: true,
    configurable: true,
    get() {
      return slots.get(this)?.handler ?? null;
    },
    set(handler) {
      const slot = slots.get(this) ?? {
        handler,
        listener: (/** @type {Event} */ event) => invoke(slot.handler, this, event),
      };
      slots.set(this, slot);
      slot.handler = typeof handler === 'function' ? handler : null;
      if (slot.handler) this.addEventListener(type, slot.listener);
      else this.removeEventListener(type, slot.listener);
    },
  });
}

/** What the runtime passes to a constructor that programs may not call. */
const PERMIT = Symbol('permit');

/** @param {unknown} permit */
function requirePermit(permit) {
  if (permit !== PERMIT) throw errors().codedError(TypeError, 'ERR_ILLEGAL_CONSTRUCTOR', 'Illegal constructor');
}

module.exports = {
  CustomEvent,
  Event,
  EventTarget,
  PERMIT,
  defineHandler,
  fire,
  kUnstoppable,
  ownState,
  present,
  requirePermit,
  stateOf: (/** @type {unknown} */ target) => stateOf(target),
};
