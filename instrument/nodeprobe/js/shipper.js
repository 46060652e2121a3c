// The watchdog's end of the ring.
'use strict';

const { SIZE, NS, Type, padded } = require('./format.js');
const { RING_RECORDS, TYPE_PLACE, TYPE_CALL, Int } = require('./shared.js');

/** @param {Buffer} records @param {number} at */
function timeAt(records, at) {
  return Number(records.readBigUInt64LE(at + 8)) / NS;
}

class Shipper {
  /** Whether the agent has had all records so far. If not, its stream resumes with a tick. */
  inStep = true;
  /** The last slow native call. @type {{ time: number, frames: import('./origins.js').Place[] } | undefined} */
  call;
  #shared;
  #link;
  #definitions;
  #isSampled;

  /**
   * @param {import('./shared.js').Views} shared @param {import('./link.js').AgentLink} link
   * @param {import('./definitions.js').Definitions} definitions
   * @param {(time: number) => boolean} isSampled whether a collection at that time is reported another way
   */
  constructor(shared, link, definitions, isSampled) {
    this.#isSampled = isSampled;
    this.#shared = shared;
    this.#link = link;
    this.#definitions = definitions;
  }

  /** Takes the records up to a count out of the ring. @param {number} head */
  #take(head) {
    const { ints, bytes } = this.#shared;
    const tail = ints[Int.Tail];
    const taken = Buffer.allocUnsafe(((head - tail) | 0) * SIZE);
    const start = (tail & (RING_RECORDS - 1)) * SIZE;
    const first = bytes.subarray(start, start + taken.length);
    taken.set(first);
    taken.set(bytes.subarray(0, taken.length - first.length), first.length);
    Atomics.store(ints, Int.Tail, head);
    Atomics.notify(ints, Int.Tail);
    return taken;
  }

  /** Passes records on. With no agent they are discarded, but their sites are kept. @param {number} head */
  ship(head) {
    if (head === this.#shared.ints[Int.Tail]) return;
    const records = this.#take(head);
    this.inStep &&= this.#link.up;
    let from = 0;
    for (let at = 0, next; at < records.length; at = next) {
      const type = records[at];
      const length = type >= Type.Site ? records.readUInt32LE(at + 24) : 0;
      next = at + SIZE + padded(length);
      if (type === TYPE_PLACE || type === TYPE_CALL) {
        if (this.inStep) this.#link.add(records.subarray(from, at));
        from = next;
        const payload = JSON.parse(records.toString('utf8', at + SIZE, at + SIZE + length));
        if (type === TYPE_PLACE) this.#definitions.define(records.readUInt32LE(at + 4), payload);
        else this.call = { time: timeAt(records, at), frames: payload };
      } else if (type === Type.GC && this.#isSampled(timeAt(records, at))) {
        if (this.inStep) this.#link.add(records.subarray(from, at));
        from = next;
      } else if (type === Type.Tick && !this.inStep && this.#link.up) {
        this.inStep = true;
        from = at;
      }
    }
    if (this.inStep) this.#link.add(records.subarray(from));
  }
}

module.exports = { Shipper };
