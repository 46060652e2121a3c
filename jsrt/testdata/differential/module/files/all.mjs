export * from './counter.mjs';
export * as space from './counter.mjs';
export { default as greet } from './counter.mjs';
