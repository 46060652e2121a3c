'use strict';
// EventEmitter. Packages read `_events`, so it has Node's shape: a function for one listener, an
// array for several. An array is only ever appended to or replaced, so emit needs no copy of it.

const { defineLazy } = require('../internal/lazy.js');

/** @typedef {string | symbol} EventName */
/** @typedef {((...args: any[]) => any) & {listener?: Listener}} Listener */

const nameSpan = binding('trace').name;
const kCapture = Symbol('kCapture');
const errorMonitor = Symbol('events.errorMonitor');
const diagnose = () => require('./diagnose.js');
const validate = () => require('../internal/validate.js');

let defaultMaxListeners = 10;

/**
 * @constructor
 * @param {any} [options]
 */
function EventEmitter(options) {
  // A table inherited from a prototype that is itself an emitter must not be shared.
  if (this._events === undefined || this._events === Object.getPrototypeOf(this)._events) {
    /** @type {any} */
    this._events = { __proto__: null };
    this._eventsCount = 0;
  }
  if (options?.captureRejections) {
    validate().validateBoolean(options.captureRejections, 'options.captureRejections');
    /** @type {any} */ (this)[kCapture] = true;
  } else if (proto[kCapture]) {
    /** @type {any} */ (this)[kCapture] = true; // The default counts as it is now, not as it is at an emit.
  }
}

/** @type {any} */
const proto = EventEmitter.prototype;
proto._events = undefined;
proto._eventsCount = 0;
proto._maxListeners = undefined;
Object.defineProperty(proto, kCapture, { value: false, writable: true });

/** @type {(emitter: any, type: EventName, listener: Listener, prepend: boolean) => any} */
function add(emitter, type, listener, prepend) {
  if (typeof listener !== 'function') validate().validateFunction(listener, 'listener');
  let events = emitter._events;
  if (events === undefined) {
    events = emitter._events = { __proto__: null };
    emitter._eventsCount = 0;
  } else if (events.newListener !== undefined) {
    emitter.emit('newListener', type, listener.listener ?? listener);
    events = emitter._events;
  }
  let list = events[type];
  if (list === undefined) {
    events[type] = listener;
    emitter._eventsCount++;
    return emitter;
  }
  if (typeof list === 'function') list = events[type] = prepend ? [listener, list] : [list, listener];
  else if (prepend) list = events[type] = keepWarned(list, [listener].concat(list));
  else list.push(listener);

  const max = emitter._maxListeners ?? defaultMaxListeners;
  if (list.length > max && max > 0 && !list.warned) {
    list.warned = true;
    diagnose().warnOfLeak(emitter, type, list.length, max);
  }
  return emitter;
}

/** @type {(old: any, list: any) => Listener[]} */
function keepWarned(old, list) {
  if (old.warned) list.warned = true;
  return list;
}

/** @type {(emitter: any, type: EventName, listener: Listener) => Listener} */
function wrapOnce(emitter, type, listener) {
  if (typeof listener !== 'function') validate().validateFunction(listener, 'listener');
  let fired = false;
  /** @type {Listener} */
  const onceWrapper = (...args) => {
    if (fired) return undefined;
    fired = true;
    emitter.removeListener(type, onceWrapper);
    nameSpan(listener);
    return listener.apply(emitter, args);
  };
  onceWrapper.listener = listener;
  return onceWrapper;
}

/** @type {(emitter: any, type: EventName) => Listener[]} */
function listenersOf(emitter, type) {
  const list = emitter._events?.[type];
  if (list === undefined) return [];
  return typeof list === 'function' ? [list] : list.slice();
}

/** @type {(this: any, n: number) => any} */
proto.setMaxListeners = function setMaxListeners(n) {
  validate().validateNumber(n, 'setMaxListeners', 0);
  this._maxListeners = n;
  return this;
};

/** @type {(this: any) => number} */
proto.getMaxListeners = function getMaxListeners() {
  return this._maxListeners ?? defaultMaxListeners;
};

/** @type {(this: any, type: EventName, ...args: any[]) => boolean} */
proto.emit = function emit(type, ...args) {
  const events = this._events;
  if (type === 'error') {
    if (events?.[errorMonitor] !== undefined) this.emit(errorMonitor, ...args);
    if (events?.error === undefined) throw diagnose().unhandledError(args[0]);
  }
  const list = events?.[type];
  if (list === undefined) return false;
  if (typeof list === 'function') {
    nameSpan(list);
    const result = list.apply(this, args);
    if (result !== undefined && this[kCapture]) diagnose().captureRejection(this, kCapture, result, type, args);
    return true;
  }
  for (var i = 0, count = list.length; i < count; i++) {
    nameSpan(list[i]);
    var each = list[i].apply(this, args);
    if (each !== undefined && this[kCapture]) diagnose().captureRejection(this, kCapture, each, type, args);
  }
  return true;
};

/** @typedef {(this: any, type: EventName, listener: Listener) => any} ListenerMethod */

/** @type {ListenerMethod} */
proto.addListener = function addListener(type, listener) {
  return add(this, type, listener, false);
};
proto.on = proto.addListener;

/** @type {ListenerMethod} */
proto.prependListener = function prependListener(type, listener) {
  return add(this, type, listener, true);
};

/** @type {ListenerMethod} */
proto.once = function once(type, listener) {
  this.on(type, wrapOnce(this, type, listener));
  return this;
};

/** @type {ListenerMethod} */
proto.prependOnceListener = function prependOnceListener(type, listener) {
  this.prependListener(type, wrapOnce(this, type, listener));
  return this;
};

/** @type {ListenerMethod} */
proto.removeListener = function removeListener(type, listener) {
  if (typeof listener !== 'function') validate().validateFunction(listener, 'listener');
  const events = this._events;
  const list = events?.[type];
  if (list === undefined) return this;
  let removed = listener;
  if (typeof list === 'function') {
    if (list !== listener && list.listener !== listener) return this;
    removed = list.listener ?? listener;
    delete events[type];
    this._eventsCount--;
  } else {
    // A wrapper is listed once, and the native search keeps the firing of many once() listeners cheap.
    let at = listener.listener ? list.indexOf(listener) : -1;
    if (at < 0) at = list.length - 1;
    while (at >= 0 && list[at] !== listener && list[at].listener !== listener) at--;
    if (at < 0) return this;
    events[type] = list.length === 2 ? list[1 - at] : keepWarned(list, list.toSpliced(at, 1));
  }
  if (events.removeListener !== undefined) this.emit('removeListener', type, removed);
  return this;
};
proto.off = proto.removeListener;

/** @type {(this: any, ...type: EventName[]) => any} */
proto.removeAllListeners = function removeAllListeners(...type) {
  const events = this._events;
  if (events === undefined) return this;
  const watched = events.removeListener !== undefined;
  if (type.length === 0) {
    if (watched) {
      for (const name of Reflect.ownKeys(events)) if (name !== 'removeListener') this.removeAllListeners(name);
      this.removeAllListeners('removeListener');
    }
    this._events = { __proto__: null };
    this._eventsCount = 0;
  } else if (watched) {
    for (const listener of listenersOf(this, type[0]).reverse()) this.removeListener(type[0], listener);
  } else if (events[type[0]] !== undefined) {
    delete events[type[0]];
    this._eventsCount--;
  }
  return this;
};

/** @type {(this: any, type: EventName) => Listener[]} */
proto.listeners = function listeners(type) {
  return listenersOf(this, type).map((each) => each.listener ?? each);
};

/** @type {(this: any, type: EventName) => Listener[]} */
proto.rawListeners = function rawListeners(type) {
  return listenersOf(this, type);
};

/** @type {(this: any, type: EventName, listener?: Listener) => number} */
proto.listenerCount = function listenerCount(type, listener) {
  const list = this._events?.[type];
  if (list === undefined) return 0;
  if (listener) return countMatches(listenersOf(this, type), listener);
  return typeof list === 'function' ? 1 : list.length;
};

/** @type {(list: Listener[], listener: Listener) => number} */
function countMatches(list, listener) {
  return list.filter((each) => each === listener || each.listener === listener).length;
}

/** @type {(this: any) => EventName[]} */
proto.eventNames = function eventNames() {
  return this._eventsCount > 0 ? Reflect.ownKeys(this._events) : [];
};

Object.defineProperties(EventEmitter, {
  defaultMaxListeners: {
    enumerable: true,
    get: () => defaultMaxListeners,
    set(n) {
      validate().validateNumber(n, 'defaultMaxListeners', 0);
      defaultMaxListeners = n;
    },
  },
  captureRejections: {
    enumerable: true,
    get: () => proto[kCapture],
    set(on) {
      validate().validateBoolean(on, 'EventEmitter.captureRejections');
      proto[kCapture] = on;
    },
  },
});

Object.assign(EventEmitter, {
  EventEmitter,
  errorMonitor,
  captureRejectionSymbol: Symbol.for('nodejs.rejection'),
  usingDomains: false,
});
defineLazy(
  EventEmitter,
  ['once', 'on', 'addAbortListener', 'getEventListeners', 'getMaxListeners', 'setMaxListeners', 'listenerCount'],
  () => require('./statics.js'),
);
defineLazy(EventEmitter, ['EventEmitterAsyncResource'], () => require('./resource.js'));

module.exports = /** @type {any} */ (EventEmitter);
