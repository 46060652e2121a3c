'use strict';
// The globals that Node takes from the web platform.

const { defineLazy } = require('../internal/lazy.js');

/** @type {Record<string, any>} */
const web = {};
defineLazy(web, ['AbortController', 'AbortSignal'], () => require('./abort.js'));
defineLazy(web, ['CustomEvent', 'Event', 'EventTarget'], () => require('./target.js'));
defineLazy(web, ['DOMException'], () => require('./exception.js'));
defineLazy(web, ['structuredClone'], () => require('./clone.js'));
defineLazy(web, ['MessageChannel', 'MessageEvent', 'MessagePort'], () => require('./channel.js'));

module.exports = web;
