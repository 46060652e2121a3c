// What Node's asynchronous resources say about the callbacks that they run.
'use strict';

const { AsyncResource } = require('node:async_hooks');
const { Kind } = require('./format.js');

/** The symbol under which a handle keeps its socket or server. @type {symbol | undefined} */
let ownerSymbol;

/** @param {any} resource */
function kindOf(resource) {
  const type = resource.constructor;
  if (type === Object && resource.callback !== undefined) return Kind.NextTick;
  if (resource instanceof Promise || resource instanceof AsyncResource) return Kind.Microtask;
  if (resource._onTimeout !== undefined) return resource._repeat ? Kind.Interval : Kind.Timeout;
  if (resource._onImmediate !== undefined) return Kind.Immediate;
  // A stream's handle that has lost its descriptor has only its close callback left.
  return resource.fd < 0 && resource.readStart !== undefined ? Kind.Close : Kind.IO;
}

/** Whether this completes a write or a shutdown, which libuv puts off to its pending phase. @param {any} resource */
function isDeferred(resource) {
  return resource.handle !== undefined && resource.oncomplete !== undefined;
}

/** An emitter's last listener: Node adds its own before the program can. @param {any} emitter @param {string} event */
function listenerOf(emitter, event) {
  const listeners = emitter?._events?.[event];
  const last = Array.isArray(listeners) ? listeners.at(-1) : listeners;
  return last?.listener ?? last;
}

/** @param {any} handle */
function ownerOf(handle) {
  ownerSymbol ??= Object.getOwnPropertySymbols(handle).find((symbol) => symbol.description === 'owner_symbol');
  return ownerSymbol && handle[ownerSymbol];
}

/** The function that a resource is about to call, if it can be reached. @param {any} resource @param {number} kind */
function functionOf(resource, kind) {
  switch (kind) {
    case Kind.NextTick:
      return resource.callback;
    case Kind.Timeout:
    case Kind.Interval:
      return resource._onTimeout;
    case Kind.Immediate:
      return resource._onImmediate;
    case Kind.Close:
      return listenerOf(ownerOf(resource), 'close');
    case Kind.IO: {
      if (resource.oncomplete !== undefined)
        return resource.context?.callback ?? resource.callback ?? resource.oncomplete;
      if (resource.close === undefined) return resource.ondone;
      const owner = ownerOf(resource) ?? resource;
      return listenerOf(owner, 'connection') ?? listenerOf(owner, 'data') ?? listenerOf(owner, 'message');
    }
  }
}

module.exports = { kindOf, isDeferred, listenerOf, functionOf };
