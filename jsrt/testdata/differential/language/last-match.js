const seen = [];
const look = () => seen.push([RegExp.lastMatch, RegExp.$1, RegExp.$2]);
look(/(\d+)-(\d+)/.test('a 12-34'));
look(/(none)/.test('a failed match changes nothing'));
const each = /(\w)\d/g;
while (each.exec('a1 b2')) look();
look('a1 b2 c3'.match(each));
console.log(seen);
