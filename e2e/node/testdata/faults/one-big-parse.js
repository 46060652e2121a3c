// cause: javascript. One long built-in call, and an innocent line where a late stack would point.
const text = `[${'2.22507385850720113605740979670913197593481954635164564e-308,'.repeat(600000)}0]`;
text.indexOf('~');
function reply() { return 'ok'; }
function decode() {
  const label = 'request';
  JSON.parse(text); // CULPRIT
  return reply(label);
}
setTimeout(decode, 300);
