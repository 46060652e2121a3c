import { b } from './cycle-b.mjs';
export function a() {
  return `a${b}`;
}
export function hoisted() {
  return 'b';
}
