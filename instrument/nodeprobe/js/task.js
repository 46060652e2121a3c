// What Linux tells of a thread, through /proc. Where /proc lacks a file, the answer is "unknown".
'use strict';

const { openSync, closeSync, readSync, readdirSync, readlinkSync } = require('node:fs');

const Doing = Object.freeze({ Unknown: 0, Polling: 1, Running: 2, Blocked: 3 });
const scratch = Buffer.alloc(192);

/**
 * @template T
 * @param {() => T} read @param {T} unknown
 */
function attempt(read, unknown) {
  try {
    return read();
  } catch {
    return unknown;
  }
}

/** The calling thread's folder. */
function ownTask() {
  return attempt(() => '/proc/' + readlinkSync('/proc/thread-self'), '');
}

/** The open epoll descriptors. One that is opened later, as by execSync, is not a loop's own. */
function openPollers() {
  return attempt(() => readdirSync('/proc/self/fd'), [])
    .filter((fd) => attempt(() => readlinkSync('/proc/self/fd/' + fd), '').includes('eventpoll'))
    .map(Number);
}

class Task {
  /** Milliseconds on a CPU and waiting for one, as of the last {@link count}. */
  running = 0;
  waiting = 0;
  #folder;
  /** @type {Record<string, number>} */
  #files = {};

  /** @param {string} folder */
  constructor(folder) {
    this.#folder = folder;
  }

  /** @param {string} name */
  #fields(name) {
    const fd = (this.#files[name] ??= attempt(() => openSync(`${this.#folder}/${name}`, 'r'), -1));
    const length = fd < 0 ? 0 : attempt(() => readSync(fd, scratch, 0, scratch.length, 0), 0);
    return scratch.toString('latin1', 0, length).split(' ', 2);
  }

  /** Reads the counters, and reports whether it could. */
  count() {
    const [running, waiting] = this.#fields('schedstat');
    if (!(Number(running) > 0)) return false;
    this.running = Number(running) / 1e6;
    this.waiting = Number(waiting) / 1e6;
    return true;
  }

  /** @param {number[]} pollers */
  doing(pollers) {
    const [call, firstArgument] = this.#fields('syscall');
    if (call === '') return Doing.Unknown;
    if (firstArgument === undefined) return Doing.Running;
    return pollers.includes(Number(firstArgument)) ? Doing.Polling : Doing.Blocked;
  }

  close() {
    for (const [name, fd] of Object.entries(this.#files)) {
      if (fd >= 0) closeSync(fd);
      this.#files[name] = -1;
    }
  }
}

module.exports = { Doing, Task, attempt, ownTask, openPollers };
