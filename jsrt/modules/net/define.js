'use strict';

/**
 * Joins a constructor function to a class's methods. Programs call Node's constructors without
 * `new`, and on objects of their own, neither of which a class allows.
 * @param {(this: any, ...args: any[]) => any} constructor
 * @param {Function} methods
 * @param {object} [defaults] Fields kept on the prototype, so that making an instance sets few.
 * @returns {any}
 */
module.exports = function define(constructor, methods, defaults) {
  // Mocks and wrappers copy the methods of Node's classes with for...in.
  for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(methods.prototype))) {
    if (value && name !== 'constructor') Object.defineProperty(methods.prototype, name, { enumerable: true });
  }
  constructor.prototype = Object.assign(methods.prototype, defaults);
  constructor.prototype.constructor = constructor;
  return Object.setPrototypeOf(constructor, Object.getPrototypeOf(methods));
};
