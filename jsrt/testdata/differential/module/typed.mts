import type { Stats } from 'node:fs';
import { count } from './files/counter.mjs';

interface Point {
  x: number;
  stats?: Stats;
}

function fail(point: Point): Error {
  return new Error(`at ${point.x}`);
}
console.log(/typed\.mts:(\d+)/.exec(fail({ x: count } as Point).stack!)![1]);
