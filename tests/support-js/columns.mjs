// Holds tables to the events that they stand for.

import assert from 'node:assert/strict';

const SCOPES = ['packetContext', 'streamContext', 'eventContext', 'payload'];

/** A value as a typed array has it. */
const bare = (value) =>
  typeof value === 'boolean' ? Number(value) : value.labels ? value.value : value;

function assertColumn(column, values, path) {
  if (Array.isArray(column)) assert.deepEqual(column, values, path);
  else if (ArrayBuffer.isView(column)) assert.deepEqual([...column], values.map(bare), path);
  else if (ArrayBuffer.isView(column.offsets) && typeof column.at === 'function') {
    const row = (value) => (typeof value === 'string' ? value : [...value].map(bare));
    assert.deepEqual([...column].map(row), values.map(row), path);
  } else {
    for (const [name, member] of Object.entries(values[0])) {
      const isEmpty = member?.constructor === Object && Object.keys(member).length === 0;
      assert.ok(isEmpty || Object.hasOwn(column, name), `${path}.${name} is missing`);
      if (!isEmpty)
        assertColumn(
          column[name],
          values.map((value) => value[name]),
          `${path}.${name}`,
        );
    }
  }
}

export function assertTables(trace, tables, events) {
  assert.equal(
    tables.reduce((sum, table) => sum + table.length, 0),
    events.length,
  );
  for (const table of tables) {
    const its = events.filter((event) =>
      ['trace', 'id', 'name'].every((key) => event[key] === table[key]),
    );
    const all = (key) => its.map((event) => event[key]);
    assert.deepEqual(
      [...table.stream].map((index) => trace.streams[index].name),
      all('stream'),
    );
    for (const key of ['timeNs', 'cycles', ...SCOPES].filter((key) => its[0][key] !== undefined)) {
      assertColumn(table[key] ?? {}, all(key), `${table.name}.${key}`);
    }
  }
}
