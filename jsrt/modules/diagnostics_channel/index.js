'use strict';

const { invalidArgType } = require('../internal/errors.js');
const { throwLater } = require('../internal/uncaught.js');
const { validateFunction } = require('../internal/validate.js');

/** @typedef {string | symbol} Name */
/** @typedef {(message: any, name: Name) => void} Subscriber */

/** @type {Map<Name, Channel>} */
const channels = new Map();

class Channel {
  /** Replaced on removal, so that a publication under way is not disturbed. @type {Subscriber[]} */
  #subscribers = [];
  /** @type {Map<any, ((message: unknown) => unknown) | undefined>} */
  #stores = new Map();

  /** @param {Name} name */
  constructor(name) {
    this.name = name;
    channels.set(name, this);
  }

  // A field rather than a getter, because publishers read it on their hot paths.
  hasSubscribers = false;

  #recount() {
    this.hasSubscribers = this.#subscribers.length > 0 || this.#stores.size > 0;
  }

  /** @param {Subscriber} subscriber */
  subscribe(subscriber) {
    validateFunction(subscriber, 'subscription');
    this.#subscribers = [...this.#subscribers, subscriber];
    this.#recount();
  }

  /** @param {Subscriber} subscriber */
  unsubscribe(subscriber) {
    const at = this.#subscribers.indexOf(subscriber);
    this.#subscribers = this.#subscribers.filter((_, i) => i !== at);
    this.#recount();
    return at !== -1;
  }

  /** @type {(store: any, transform?: (message: unknown) => unknown) => void} */
  bindStore(store, transform) {
    this.#stores.set(store, transform);
    this.#recount();
  }

  /** @param {unknown} store */
  unbindStore(store) {
    const found = this.#stores.delete(store);
    this.#recount();
    return found;
  }

  /** @param {unknown} message */
  publish(message) {
    for (const subscriber of this.#subscribers) {
      try {
        subscriber(message, this.name);
      } catch (error) {
        throwLater(error);
      }
    }
  }

  /** @type {(message: unknown, fn: Function, self?: unknown, ...args: unknown[]) => any} */
  runStores(message, fn, self, ...args) {
    let run = () => {
      this.publish(message);
      return fn.apply(self, args);
    };
    for (const [store, transform] of this.#stores) {
      const inner = run;
      run = () => {
        let context;
        try {
          context = transform ? transform(message) : message;
        } catch (error) {
          throwLater(error);
          return inner();
        }
        return store.run(context, inner);
      };
    }
    return run();
  }
}

/** @param {Name} name */
function channel(name) {
  if (typeof name !== 'string' && typeof name !== 'symbol') throw invalidArgType('channel', ['string', 'symbol'], name);
  return channels.get(name) ?? new Channel(name);
}

const STAGES = ['start', 'end', 'asyncStart', 'asyncEnd', 'error'];

/** @type {(tracing: any, context: any, error: unknown) => unknown} */
function publishError(tracing, context, error) {
  context.error = error;
  tracing.error.publish(context);
  return error;
}

/**
 * Runs the synchronous part of a traced call.
 * @type {(tracing: any, context: object, call: () => unknown) => any}
 */
function traceCall(tracing, context, call) {
  return tracing.start.runStores(context, () => {
    try {
      return call();
    } catch (error) {
      throw publishError(tracing, context, error);
    } finally {
      tracing.end.publish(context);
    }
  });
}

class TracingChannel {
  /** @param {any} source A name, or the five channels. */
  constructor(source) {
    if (typeof source !== 'string' && (typeof source !== 'object' || source === null)) {
      throw invalidArgType('nameOrChannels', ['string', 'TracingChannel', 'Object'], source);
    }
    for (const stage of STAGES) {
      const value = typeof source === 'string' ? channel(`tracing:${source}:${stage}`) : source[stage];
      if (!(value instanceof Channel)) throw invalidArgType(`nameOrChannels.${stage}`, 'Channel', value);
      Object.defineProperty(this, stage, { value });
    }
  }

  /** @type {(stage: string) => Channel} */
  #channel(stage) {
    return /** @type {any} */ (this)[stage];
  }

  get hasSubscribers() {
    return STAGES.some((stage) => this.#channel(stage).hasSubscribers);
  }

  /** @param {Record<string, Subscriber>} handlers */
  subscribe(handlers) {
    for (const stage of STAGES) if (handlers[stage]) this.#channel(stage).subscribe(handlers[stage]);
  }

  /** @param {Record<string, Subscriber>} handlers */
  unsubscribe(handlers) {
    return STAGES.map((stage) => !handlers[stage] || this.#channel(stage).unsubscribe(handlers[stage])).every(Boolean);
  }

  /** @type {(fn: Function, context?: any, self?: unknown, ...args: unknown[]) => any} */
  traceSync(fn, context = {}, self, ...args) {
    if (!this.hasSubscribers) return fn.apply(self, args);
    return traceCall(this, context, () => (context.result = fn.apply(self, args)));
  }

  /** @type {(fn: Function, context?: any, self?: unknown, ...args: unknown[]) => any} */
  tracePromise(fn, context = {}, self, ...args) {
    if (!this.hasSubscribers) return fn.apply(self, args);
    const settled = () => {
      this.#channel('asyncStart').publish(context);
      this.#channel('asyncEnd').publish(context);
    };
    return traceCall(this, context, () =>
      Promise.resolve(fn.apply(self, args)).then(
        (result) => {
          context.result = result;
          settled();
          return result;
        },
        (error) => {
          publishError(this, context, error);
          settled();
          throw error;
        },
      ),
    );
  }

  /** @type {(fn: Function, position?: number, context?: any, self?: unknown, ...args: any[]) => any} */
  traceCallback(fn, position = -1, context = {}, self, ...args) {
    if (!this.hasSubscribers) return fn.apply(self, args);
    const callback = args.at(position);
    validateFunction(callback, 'callback');
    const tracing = this;
    /** @type {(this: unknown, ...outcome: unknown[]) => unknown} */
    function traced(...outcome) {
      binding('trace').name(callback);
      if (outcome[0]) publishError(tracing, context, outcome[0]);
      else context.result = outcome[1];
      try {
        return tracing.#channel('asyncStart').runStores(context, callback, this, ...outcome);
      } finally {
        tracing.#channel('asyncEnd').publish(context);
      }
    }
    args.splice(position, 1, traced);
    return traceCall(this, context, () => fn.apply(self, args));
  }
}

module.exports = {
  Channel,
  channel,
  hasSubscribers: (/** @type {Name} */ name) => channels.get(name)?.hasSubscribers ?? false,
  subscribe: (/** @type {Name} */ name, /** @type {Subscriber} */ subscriber) => channel(name).subscribe(subscriber),
  unsubscribe: (/** @type {Name} */ name, /** @type {Subscriber} */ subscriber) =>
    channel(name).unsubscribe(subscriber),
  tracingChannel: (/** @type {unknown} */ source) => new TracingChannel(source),
};
