// cause: javascript. One long built-in call, and an innocent line where a late stack would point.
const body = '[' + '{"id":1.5,"name":"item"},'.repeat(1000) + '0]';
const text = '{' + `"same":${body},`.repeat(2000) + '"end":0}';
text.indexOf('~');
function reply() { return 'ok'; }
function decode() {
  const label = 'request';
  JSON.parse(text); // CULPRIT
  return reply(label);
}
setTimeout(decode, 300);
