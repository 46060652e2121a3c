'use strict';

/** How many spent slots a queue tolerates at its front before it moves the rest down. */
const SLACK = 256;

/** A first-in, first-out list whose shift takes constant time, as an array's does not. */
class Queue {
  /** @type {any[]} */
  items = [];
  head = 0;

  get length() {
    return this.items.length - this.head;
  }

  /** @param {unknown} item */
  push(item) {
    this.items.push(item);
  }

  peek() {
    return this.items[this.head];
  }

  shift() {
    const item = this.items[this.head];
    if (this.head === this.items.length) return item;
    this.items[this.head++] = undefined;
    if (this.head > SLACK && this.head * 2 > this.items.length) {
      this.items = this.items.slice(this.head);
      this.head = 0;
    }
    return item;
  }
}

module.exports = { Queue };
