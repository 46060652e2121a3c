/** One frame, as Error.prepareStackTrace gets it. Receivers are not recorded, as for strict code in V8. */
class CallSite {
  #function;
  #file;
  #text;
  #line;
  #column;

  /**
   * @param {[string, string, string]} names The function, the file, and the frame as a stack shows it.
   * @param {number} line
   * @param {number} column
   */
  constructor(names, line, column) {
    [this.#function, this.#file, this.#text] = names;
    this.#line = line;
    this.#column = column;
  }

  getFunctionName() {
    return this.#function || null;
  }

  getFileName() {
    return this.#file || undefined;
  }

  getScriptNameOrSourceURL() {
    return this.getFileName();
  }

  getLineNumber() {
    return this.#line;
  }

  getColumnNumber() {
    return this.#column;
  }

  isEval() {
    return this.#file === '';
  }

  toString() {
    return this.#text;
  }
}

/** @type {Record<string, unknown>} */
const FIXED_ANSWERS = {
  getThis: undefined,
  getFunction: undefined,
  getEvalOrigin: undefined,
  getTypeName: null,
  getMethodName: null,
  getPromiseIndex: null,
  isToplevel: true,
  isNative: false,
  isConstructor: false,
  isAsync: false,
  isPromiseAll: false,
};
for (const [name, answer] of Object.entries(FIXED_ANSWERS)) {
  Object.defineProperty(CallSite.prototype, name, { value: () => answer, writable: true, configurable: true });
}

module.exports = { CallSite };
