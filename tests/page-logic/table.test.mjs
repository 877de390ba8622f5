import assert from 'node:assert/strict';
import { test } from 'node:test';
import { importPage } from './modules.mjs';

const { columnsOf, fieldColumnKey, linesOf } = await importPage('table/columns', 'table/lines');

const ROW = {
  payload: [
    ['tid', '1'],
    ['a.b', '2'],
    ['a', '{b=3}', [['b', '3']]],
  ],
  streamContext: [
    ['tid', '4'],
    ['cpu', '5'],
  ],
};
const cells = (...keys) => columnsOf(keys).map(({ title, cell }) => [title, cell({ row: ROW })]);

test('a column is of one field in one scope', () => {
  const paths = [
    ['payload', 'tid'],
    ['stream_context', 'tid'],
    ['payload', 'a.b'],
    ['payload', 'a', 'b'],
    ['event_context', 'tid'],
    ['constructor', 'name'],
  ];
  assert.deepEqual(
    cells(...paths.map(fieldColumnKey)).map(([, text]) => text),
    ['1', '4', '2', '3', '', ''],
  );
});

test('the columns of older links go by name, and nonsense makes none', () => {
  assert.deepEqual(cells('.tid', '.cpu', '[', '[]', '7'), [
    ['tid', '1'],
    ['cpu', '5'],
  ]);
});

test('a cell is one cell, and no formula', () => {
  const row = ['a\tb\nc', '=1+1', '"@x"', '-12', '-1.5 ms', '-2+3'];
  assert.equal(linesOf([row]), `a b c\t'=1+1\t'"@x"\t-12\t-1.5 ms\t'-2+3\n`);
});
