'use strict';
// MessageChannel. Each message is a task of its own, in the poll phase.

const { missingArgs } = require('../internal/errors.js');
const { cloneWithTransfer } = require('./clone.js');
const { Event, EventTarget, PERMIT, defineHandler, fire, ownState, present, requirePermit } = require('./target.js');

/** @typedef {any} AnyEvent A message, or the news that the other port has closed. */

const { hold, post } = binding('web');
const context = binding('context');
const nameSpan = binding('trace').name;

class MessageEvent extends Event {
  /**
   * @param {string} type
   * @param {any} [options]
   */
  constructor(type, options = {}) {
    super(type, options);
    this.data = options.data;
    this.ports = options.ports ?? [];
    this.origin = options.origin ?? '';
    this.lastEventId = options.lastEventId ?? '';
    this.source = options.source ?? null;
  }
}
present(MessageEvent, ['type', 'data']);

/** @type {(a: MessagePort, b: MessagePort) => void} */
let entangle;

class MessagePort extends EventTarget {
  /** @type {MessagePort | undefined} */
  #peer;
  /** What arrived before the port was started. @type {AnyEvent[]} */
  #backlog = [];
  /** Listeners run in the async context in which the port was made. */
  #context = context.get();
  #started = false;
  #listening = false;
  #closed = false;
  /** Lets the loop end. Set while the port keeps it alive. @type {(() => void) | undefined} */
  #release;

  static {
    entangle = (a, b) => {
      a.#peer = b;
      b.#peer = a;
    };
  }

  /** @param {symbol} [permit] */
  constructor(permit) {
    requirePermit(permit);
    super();
    const state = ownState(this);
    state.onChange = () => {
      if (state.listeners.has('message') === this.#listening) return;
      this.#listening = !this.#listening;
      this.#started = false;
      if (!this.#listening) return this.unref();
      this.start();
      return this.ref();
    };
  }

  /** @param {AnyEvent} event */
  #receive(event) {
    this.#post(() => this.#deliver(event));
  }

  /** @param {() => void} task */
  #post(task) {
    post(() => {
      context.set(this.#context);
      task();
    });
  }

  /** @param {AnyEvent} event */
  #deliver(event) {
    if (this.#closed) return;
    const isClose = event.type === 'close';
    if (this.#backlog.length > 0 || (!this.#started && !isClose)) this.#backlog.push(event);
    else if (isClose) this.close();
    else fire(this, event);
  }

  /** @param {...any} args The message, and a transfer list or options. */
  postMessage(...args) {
    if (args.length === 0) throw missingArgs('message');
    const transfer = [...(args[1]?.[Symbol.iterator] ? args[1] : (args[1]?.transfer ?? []))];
    const data = cloneWithTransfer(args[0], transfer);
    const ports = transfer.filter((item) => item instanceof MessagePort);
    if (this.#peer && !this.#closed) this.#peer.#receive(new MessageEvent('message', { data, ports }));
  }

  start() {
    this.#started = true;
    if (this.#backlog.length > 0) this.#post(() => this.#catchUp());
  }

  /** Delivers the oldest waiting event. Newer ones queue behind the rest, which keeps their order. */
  #catchUp() {
    const event = this.#started && !this.#closed && this.#backlog.shift();
    if (!event) return;
    if (this.#backlog.length > 0) this.#post(() => this.#catchUp());
    if (event.type === 'close') this.close();
    else fire(this, event);
  }

  /** @param {() => void} [callback] */
  close(callback) {
    if (callback) this.once('close', callback);
    if (this.#closed) return;
    this.#closed = true;
    this.#backlog = [];
    this.unref();
    this.#post(() => fire(this, new Event('close')));
    if (this.#peer) this.#peer.#receive(new Event('close'));
  }

  ref() {
    // A script for a browser never closes its ports, and must still end.
    if (!this.#closed && !binding('process').isWorker) this.#release ??= hold();
  }

  unref() {
    this.#release?.();
    this.#release = undefined;
  }

  hasRef() {
    return this.#release !== undefined;
  }

  /** @type {(type: string, listener: Function) => this} */
  on(type, listener) {
    this.addEventListener(type, withData(listener));
    return this;
  }

  /** @type {(type: string, listener: Function) => this} */
  once(type, listener) {
    this.addEventListener(type, withData(listener), { once: true });
    return this;
  }

  /** @type {(type: string, listener: Function) => this} */
  off(type, listener) {
    this.removeEventListener(type, withData(listener));
    return this;
  }
}
Object.assign(MessagePort.prototype, {
  addListener: MessagePort.prototype.on,
  removeListener: MessagePort.prototype.off,
});
defineHandler(MessagePort, 'message');
defineHandler(MessagePort, 'messageerror');
present(MessagePort, []);

/** @type {WeakMap<Function, Function>} */
const adapters = new WeakMap();

/**
 * Adapts a listener in EventEmitter's style, which takes the message rather than the event.
 * @param {Function} listener
 */
function withData(listener) {
  /** @type {(this: unknown, event: MessageEvent) => unknown} */
  function adapter(event) {
    nameSpan(listener);
    return listener.call(this, event.data);
  }
  if (!adapters.has(listener)) adapters.set(listener, adapter);
  return adapters.get(listener);
}

class MessageChannel {
  port1 = new MessagePort(PERMIT);
  port2 = new MessagePort(PERMIT);

  constructor() {
    entangle(this.port1, this.port2);
  }
}

module.exports = { MessageChannel, MessageEvent, MessagePort };
