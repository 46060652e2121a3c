export let count = 0;
export const increment = () => count++;
const odd = 'odd';
export { odd as 'odd name' };
export default function () {
  return 'hello';
}
