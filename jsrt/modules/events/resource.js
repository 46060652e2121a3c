'use strict';

const EventEmitter = require('./index.js');
const { AsyncResource } = require('../async_hooks/index.js');
const { validateString } = require('../internal/validate.js');

/** An emitter whose listeners run in the async context in which it was made. */
class EventEmitterAsyncResource extends EventEmitter {
  /** @type {any} */
  #resource;

  /** @param {any} [options] Options, or just the name. */
  constructor(options) {
    const settings = typeof options === 'string' ? { name: options } : options;
    if (new.target === EventEmitterAsyncResource) validateString(settings?.name, 'options.name');
    super(settings);
    this.#resource = new AsyncResource(settings?.name ?? new.target.name, settings);
    this.#resource.eventEmitter = this;
  }

  /** @param {...unknown} args */
  emit(...args) {
    return this.#resource.runInAsyncScope(super.emit, this, ...args);
  }

  emitDestroy() {
    this.#resource.emitDestroy();
  }

  get asyncId() {
    return this.#resource.asyncId();
  }

  get triggerAsyncId() {
    return this.#resource.triggerAsyncId();
  }

  get asyncResource() {
    return this.#resource;
  }
}

module.exports = { EventEmitterAsyncResource };
