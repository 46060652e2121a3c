import { hoisted } from './cycle-a.mjs';
export const b = hoisted();
