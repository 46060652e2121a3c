// Async generators, which goja lacks. esbuild turns one into a plain generator that yields an Awaited
// for each await; this file drives that generator as the language specifies, turn for turn.
// esbuild's own driver takes extra turns and abandons a finally block at its first await.

/** @typedef {'next' | 'throw' | 'return'} Method */
/** @typedef {{method: Method, value: unknown, resolve: (result: unknown) => void, reject: (error: unknown) => void}} Request */

class Awaited {
  /** @param {unknown} value */
  constructor(value) {
    this.value = value;
  }
}

/** What yield* hands out. Unlike the operand of yield, it is not awaited. */
class Delegated extends Awaited {}

/** The wait for the return() of what yield* delegates to, after which the generator goes on returning. */
class Closing extends Awaited {}

/** @type {(value: unknown, fulfilled: (value: any) => void, rejected: (error: unknown) => void) => void} */
function after(value, fulfilled, rejected) {
  try {
    Promise.resolve(value).then(fulfilled, rejected);
  } catch (error) {
    rejected(error);
  }
}

class AsyncGenerator {
  #body;
  /** The first is being served. @type {Request[]} */
  #requests = [];
  #started = false;
  #done = false;

  /** @param {Generator} body */
  constructor(body) {
    this.#body = body;
  }

  /** @param {unknown} [value] */
  next(value) {
    return this.#request('next', value);
  }

  /** @param {unknown} [value] */
  return(value) {
    return this.#request('return', value);
  }

  /** @param {unknown} [error] */
  throw(error) {
    return this.#request('throw', error);
  }

  [Symbol.asyncIterator]() {
    return this;
  }

  async [Symbol.asyncDispose]() {
    await this.return();
  }

  get [Symbol.toStringTag]() {
    return 'AsyncGenerator';
  }

  /** @type {(method: Method, value: unknown) => Promise<any>} */
  #request(method, value) {
    return new Promise((resolve, reject) => {
      if (this.#requests.push({ method, value, resolve, reject }) === 1) this.#serve();
    });
  }

  #serve() {
    const { method, value } = this.#requests[0];
    if (!this.#started && method !== 'next') this.#done = true;
    this.#started = true;
    if (!this.#done && method === 'return') after(value, this.#close, this.#raise);
    else if (!this.#done) this.#resume(method, value);
    else if (method === 'return') after(value, this.#answer, this.#fail);
    else if (method === 'throw') this.#fail(value);
    else this.#answer(undefined);
  }

  /** @type {(method: Method, value: unknown) => void} */
  #resume(method, value) {
    let step;
    try {
      step = this.#body[method](value);
    } catch (error) {
      this.#done = true;
      return this.#fail(error);
    }
    const result = step.value;
    if (step.done) {
      this.#done = true;
      // A return statement awaits its operand; a value passed to return() has been awaited already.
      if (result === undefined || result === this.#requests[0].value) this.#answer(result);
      else after(result, this.#answer, this.#fail);
    } else if (result instanceof Delegated) this.#answer(result.value);
    else if (result instanceof Closing) after(result.value, this.#close, this.#raise);
    else if (result instanceof Awaited) after(result.value, this.#proceed, this.#raise);
    else after(result, this.#answer, this.#raise);
  }

  /** @param {unknown} value */
  #proceed = (value) => this.#resume('next', value);

  /** @param {unknown} value */
  #close = (value) => this.#resume('return', value);

  /** @param {unknown} error */
  #raise = (error) => this.#resume('throw', error);

  /** @param {unknown} value */
  #answer = (value) => {
    this.#requests[0].resolve({ value, done: this.#done });
    this.#advance();
  };

  /** @param {unknown} error */
  #fail = (error) => {
    this.#requests[0].reject(error);
    this.#advance();
  };

  #advance() {
    this.#requests.shift();
    if (this.#requests.length > 0) this.#serve();
  }
}

/**
 * Gives a plain iterator the face of an async one.
 * @param {any} iterator
 */
function adapt(iterator) {
  /** @param {Method} method */
  const forward = (method) =>
    iterator[method] &&
    ((/** @type {unknown} */ argument) => {
      const { value, done } = iterator[method](argument);
      return Promise.resolve(value).then((settled) => ({ value: settled, done }));
    });
  return { next: forward('next'), throw: forward('throw'), return: forward('return') };
}

/**
 * The operand of a lowered yield*. Each call that it gets is passed on, and the next brings the awaited result.
 * @param {any} iterable
 */
function delegate(iterable) {
  const inner = iterable[Symbol.asyncIterator]?.() ?? adapt(iterable[Symbol.iterator]());
  let awaiting = false;
  /** @param {Method} method */
  const step = (method) => (/** @type {any} */ sent) => {
    if (awaiting) {
      awaiting = false;
      if (method === 'throw') throw sent;
      if (Object(sent) !== sent) throw new TypeError(`Iterator result ${String(sent)} is not an object`);
      return sent.done ? { done: true, value: sent.value } : { done: false, value: new Delegated(sent.value) };
    }
    if (!inner[method]) {
      if (method === 'return') return { done: true, value: sent };
      inner.return?.();
      throw new TypeError(`The iterator does not provide a '${method}' method`);
    }
    const result = inner[method](sent);
    awaiting = true;
    return { done: false, value: method === 'return' ? new Closing(result) : new Awaited(result) };
  };
  return { [Symbol.iterator]: () => ({ next: step('next'), throw: step('throw'), return: step('return') }) };
}

module.exports = {
  /** @type {(receiver: unknown, args: any, body: (...args: any[]) => Generator) => any} */
  asyncGenerator: (receiver, args, body) => new AsyncGenerator(body.apply(receiver, args)),
  Awaited,
  delegate,
};
