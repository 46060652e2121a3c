'use strict';

/**
 * Gives target properties that are taken from load() when first read, so that a program
 * pays to compile only the files it uses. They can be assigned like any other property.
 * @param {object} target
 * @param {string[]} names
 * @param {() => any} load
 */
function defineLazy(target, names, load) {
  for (const name of names) {
    /** @type {(owner: object, value: unknown) => void} */
    const settle = (owner, value) => {
      Reflect.defineProperty(owner, name, { value, writable: true, enumerable: true, configurable: true });
    };
    Object.defineProperty(target, name, {
      enumerable: true,
      configurable: true,
      get() {
        const value = load()[name];
        settle(target, value);
        return value;
      },
      set(value) {
        settle(this, value);
      },
    });
  }
}

module.exports = { defineLazy };
