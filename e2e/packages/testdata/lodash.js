const _ = require('lodash');
const fp = require('lodash/fp');

const people = _.times(6, (i) => ({ name: _.startCase(`person_${i}`), team: i % 2, tags: new Set([i]) }));
console.log(_.mapValues(_.groupBy(people, 'team'), (team) => _.map(team, 'name')));
console.log(_.isEqual(_.cloneDeep(people), people), _.merge({ a: [{ b: 1 }] }, { a: [{ c: 2 }] }));
console.log(_.template('<%= a %> and <%- b %>')({ a: _.deburr('déjà vu'), b: '<b>' }), _.words('fooBar 42x'));
console.log(fp.flow(fp.filter('team'), fp.map('name'), fp.join('+'))(people), _.isBuffer(Buffer.from('')));
const debounced = _.debounce((last) => console.log('debounced', last), 200);
_.range(3).forEach(debounced);
