// What the page may show for a line of `ctf print --format jsonl`. The line does not tell a
// field's base or class, so each is a pattern that takes the value in any of its forms.

/** A JSON number, with its digits intact. */
class Digits {
  constructor(text) {
    this.text = text;
  }
}

function parseExactly(line) {
  const tagged = line.replace(/"(?:[^"\\]|\\.)*":?|[-\d][-+.\deE]*/g, (token) => {
    if (token.endsWith(':')) return token;
    return token.startsWith('"') ? `"s${token.slice(1)}` : `"n${token}"`;
  });
  return JSON.parse(tagged, (_, value) => {
    if (typeof value !== 'string') return value;
    return value.startsWith('s') ? value.slice(1) : new Digits(value.slice(1));
  });
}

const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
const anyOf = (texts) => `(?:${texts.map(literal).join('|')})`;

function numberPattern(text) {
  if (!/^-?\d+$/.test(text)) return literal(Object.is(Number(text), -0) ? '-0' : `${Number(text)}`);
  const value = BigInt(text);
  const widths = Array.from({ length: 128 }, (_, index) => index + 1);
  const fitting = widths.filter((bits) => BigInt.asIntN(bits, value) === value);
  const forms = value < 0n ? fitting.map((bits) => BigInt.asUintN(bits, value)) : [value];
  const inBases = (bits) => [
    `0x${bits.toString(16)}`,
    `0o${bits.toString(8)}`,
    `0b${bits.toString(2)}`,
  ];
  return anyOf([text, ...forms.flatMap(inBases)]);
}

function stringPattern(text) {
  const quoted = literal(JSON.stringify(text)).replace(/[^ -~]/g, (unit) =>
    anyOf([unit, `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`]),
  );
  const isFloat = /^(NaN|-?Infinity)$/.test(text);
  const blob = `<${text.replace(/..(?=.)/g, '$& ')}>`;
  return `(?:${quoted}|${literal(isFloat ? text : blob)})`;
}

function membersPattern(entries, separator) {
  return entries.map(([name, value]) => `${literal(name)}=${pattern(value)}`).join(separator);
}

function pattern(value) {
  if (value instanceof Digits) return numberPattern(value.text);
  if (typeof value === 'string') return stringPattern(value);
  if (value === null || typeof value === 'boolean') return String(value);
  if (Array.isArray(value)) return `\\[${value.map(pattern).join(', ')}\\]`;
  if (Object.keys(value).join() !== 'value,labels') {
    return `\\{${membersPattern(Object.entries(value), ', ')}\\}`;
  }
  const number = pattern(value.value);
  return value.labels.length > 0 ? `${literal(value.labels.join('|'))} \\(${number}\\)` : number;
}

function seconds(nanoseconds) {
  return nanoseconds.replace(/\d+/, (digits) => digits.padStart(10, '0').replace(/\d{9}$/, '.$&'));
}

/** A regular expression for each column. */
export function expectedRow(line) {
  const event = parseExactly(line);
  const fields = (...scopes) =>
    membersPattern(
      scopes.flatMap((scope) => Object.entries(event[scope] ?? {})),
      ' ',
    );
  const columns = {
    time: literal(event.time_ns ? seconds(event.time_ns.text) : ''),
    stream: literal(event.stream),
    name: literal(event.name ?? `id ${event.id.text}`),
    payload: fields('payload'),
    context: fields('packet_context', 'stream_context', 'event_context'),
  };
  return Object.entries(columns).map(([column, source]) => [column, new RegExp(`^${source}$`)]);
}
