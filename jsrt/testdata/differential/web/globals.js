const { inspect } = require('util');
const { scenario } = require('../scenario.js');

scenario('dispatch', (log) => {
  const target = new EventTarget();
  const listener = (event) => log(event.type, event.target === target, event.eventPhase, event.isTrusted);
  const controller = new AbortController();
  target.addEventListener('a', listener);
  target.addEventListener('a', listener);
  target.addEventListener('a', { handleEvent: (event) => event.preventDefault() }, { once: true });
  target.addEventListener('a', () => log('until aborted'), { signal: controller.signal });
  log(target.dispatchEvent(new Event('a', { cancelable: true })));
  controller.abort();
  target.removeEventListener('a', listener);
  log(target.dispatchEvent(new Event('a', { cancelable: true })));
  log.attempt(() => target.dispatchEvent({}));
  log.attempt(() => target.addEventListener('a', 1));
  log.attempt(() => new Event());
});
scenario('a listener throws', (log) => {
  process.once('uncaughtException', (error) => log(error));
  const target = new EventTarget();
  target.addEventListener('a', (event) => target.dispatchEvent(event));
  target.addEventListener('a', () => log('next'));
  target.dispatchEvent(new Event('a'));
});
scenario('abort', (log) => {
  const [first, second] = [new AbortController(), new AbortController()];
  const heard = AbortSignal.any([first.signal, second.signal]);
  const polled = AbortSignal.any([heard]);
  heard.onabort = (event) => log('combined', event.isTrusted, heard.reason);
  second.signal.onabort = () => log('source', heard.aborted);
  second.abort('second');
  log(polled.reason);
  first.abort();
  log(polled.reason, first.signal.reason, first.signal.reason instanceof DOMException, inspect(first), `${heard}`);
  log.attempt(() => polled.throwIfAborted());
  log.attempt(() => new AbortSignal());
  log.attempt(() => AbortSignal.timeout(-1));
});
scenario('structuredClone', (log) => {
  const bytes = new Uint8Array([1, 2]);
  const value = { date: new Date(0), map: new Map([[/a/g, new Set([1n])]]), bytes, view: bytes.subarray(1), box: Object(1) };
  value.self = [value, new (class Own { a = 1; })()];
  const copy = structuredClone(value);
  log(inspect(copy, { depth: 4 }), copy.bytes.buffer === copy.view.buffer, copy.bytes.buffer === bytes.buffer);
  const error = structuredClone(new RangeError('r', { cause: 1 }));
  log(error, error.cause, structuredClone(bytes.buffer, { transfer: [bytes.buffer] }).byteLength, bytes.length);
  for (const bad of [Symbol('s'), new WeakMap(), Promise.resolve()]) log.attempt(() => structuredClone({ bad }));
});

const { port1, port2 } = new MessageChannel();
const order = [];
process.on('exit', () => console.log(order.join()));
port1.postMessage({ n: 1 });
port1.postMessage({ n: 2 });
port2.onmessage = ({ data }) => {
  order.push(`message ${data.n}`);
  queueMicrotask(() => order.push('microtask'));
  if (data.n === 2) port2.postMessage('reply');
};
port1.on('message', (reply) => {
 order.push(reply);
 port1.close();
});
port2.on('close', () => {
  const keepAlive = setInterval(() => {}, 1000);
  AbortSignal.timeout(1).onabort = (event) => {
 order.push(event.target.reason.name);
 clearInterval(keepAlive);
};
});
queueMicrotask(() => order.push('before any message'));
