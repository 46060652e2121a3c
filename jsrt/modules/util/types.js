'use strict';
// Checks of what a value really is, which a changed prototype or tag does not fool.

/** @typedef {(value: any) => boolean} Test */

/** @type {(value: unknown) => string} */
const kindOf = binding('util').kindOf;

/** @type {any} */
const typedArrayTag = Object.getOwnPropertyDescriptor(Object.getPrototypeOf(Int8Array.prototype), Symbol.toStringTag);

/** @type {(kind: string) => Test} */
const isKind = (kind) => (value) => kindOf(value) === kind;

/** @type {(tag: string) => Test} */
const isTagged = (tag) => (value) => kindOf(value) !== '' && value[Symbol.toStringTag] === tag;

/**
 * For classes that the engine does not name: a method of theirs throws on anything else.
 * @type {(Class: Function, method: string) => Test}
 */
const hasBrand = (Class, method) => (value) => {
  if (!(value instanceof Class)) return false;
  try {
    Class.prototype[method].call(value);
    return true;
  } catch {
    return false;
  }
};

/** @type {Record<string, Test>} */
const types = {
  isAnyArrayBuffer: isKind('ArrayBuffer'),
  isArgumentsObject: isKind('Arguments'),
  isArrayBufferView: (value) => ArrayBuffer.isView(value),
  isAsyncFunction: isTagged('AsyncFunction'),
  isBigIntObject: hasBrand(BigInt, 'valueOf'),
  isBooleanObject: isKind('Boolean'),
  isBoxedPrimitive: (value) =>
    ['Number', 'String', 'Boolean'].includes(kindOf(value)) ||
    types.isBigIntObject(value) ||
    types.isSymbolObject(value),
  isDataView: (value) => ArrayBuffer.isView(value) && !types.isTypedArray(value),
  isGeneratorFunction: isTagged('GeneratorFunction'),
  isGeneratorObject: isTagged('Generator'),
  isMapIterator: isTagged('Map Iterator'),
  isModuleNamespaceObject: isTagged('Module'),
  isNativeError: isKind('Error'),
  isNumberObject: isKind('Number'),
  isSetIterator: isTagged('Set Iterator'),
  isStringObject: isKind('String'),
  isSymbolObject: hasBrand(Symbol, 'valueOf'),
  isTypedArray: (value) => ArrayBuffer.isView(value) && typedArrayTag.get.call(value) !== undefined,
  isWeakMap: hasBrand(WeakMap, 'has'),
  isWeakSet: hasBrand(WeakSet, 'has'),
};
for (const kind of ['ArrayBuffer', 'Date', 'Map', 'Promise', 'Proxy', 'RegExp', 'Set'])
  types[`is${kind}`] = isKind(kind);
for (const element of 'Int8 Uint8 Uint8Clamped Int16 Uint16 Int32 Uint32 Float16 Float32 Float64 BigInt64 BigUint64'.split(
  ' ',
)) {
  const name = `${element}Array`;
  types[`is${name}`] = (value) => ArrayBuffer.isView(value) && typedArrayTag.get.call(value) === name;
}
// No value of these kinds can exist in this runtime.
for (const kind of ['CryptoKey', 'External', 'KeyObject', 'SharedArrayBuffer']) types[`is${kind}`] = () => false;

module.exports = types;
