// The watchdog's way into V8's inspector, for the main thread and through it for workers. No port is opened.
'use strict';

const { attempt } = require('./task.js');

/**
 * Sends a command to one thread. It resolves to undefined if the command fails.
 * @typedef {(method: string, params?: object) => Promise<any>} Post
 */

class Inspector {
  /** @type {import('node:inspector').Session | undefined} */
  #session;
  #closed = false;
  #lastId = 0;
  /** @type {Promise<unknown> | undefined} */
  #attaching;
  /** The session of each worker thread. @type {Map<number, string>} */
  #workers = new Map();
  /** @type {Map<number, { session: string, resolve: (result?: object) => void }>} */
  #pending = new Map();

  /** @type {Post} */
  #post = (method, params) =>
    new Promise((resolve, reject) => {
      if (this.#closed) return reject(new Error('closed'));
      if (!this.#session) {
        const session = new (require('node:inspector').Session)();
        session.connectToMainThread();
        this.#session = session;
      }
      this.#session.post(method, params, (_error, result) => resolve(result));
    }).catch(() => undefined);

  #attachWorkers() {
    const enabled = this.#post('NodeWorker.enable', { waitForDebuggerOnStart: false });
    this.#session
      ?.on('NodeWorker.attachedToWorker', ({ params }) => {
        this.#workers.set(Number(/\d+/.exec(params.workerInfo.title)), params.sessionId);
      })
      .on('NodeWorker.detachedFromWorker', ({ params }) => {
        for (const [thread, session] of this.#workers) if (session === params.sessionId) this.#workers.delete(thread);
        for (const [id, { session }] of this.#pending) if (session === params.sessionId) this.#settle(id);
      })
      .on('NodeWorker.receivedMessageFromWorker', ({ params }) => {
        const { id, result } = JSON.parse(params.message);
        this.#settle(id, result);
      });
    return enabled;
  }

  /** @param {number} id @param {object} [result] */
  #settle(id, result) {
    this.#pending.get(id)?.resolve(result);
    this.#pending.delete(id);
  }

  /** @param {number} thread @returns {Post} */
  forThread(thread) {
    if (thread === 0) return this.#post;
    return async (method, params) => {
      await (this.#attaching ??= this.#attachWorkers());
      // News of a worker that has just started comes before the answer to any later command.
      if (!this.#workers.has(thread)) await this.#post('Runtime.getIsolateId');
      const session = this.#workers.get(thread);
      if (session === undefined) return undefined;
      return new Promise((resolve) => {
        const id = ++this.#lastId;
        this.#pending.set(id, { session, resolve });
        const message = JSON.stringify({ id, method, params });
        this.#post('NodeWorker.sendMessageToWorker', { sessionId: session, message });
      });
    };
  }

  close() {
    this.#closed = true;
    attempt(() => this.#session?.disconnect(), undefined);
  }
}

module.exports = { Inspector };
