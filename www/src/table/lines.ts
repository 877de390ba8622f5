// Cells as lines of text, which paste into an editor or a spreadsheet.

/** A spreadsheet takes the quotes off a cell before it looks for a formula. */
const FORMULA = /^["\s]*[=+\-@＝＋－＠]/;
const NUMBER = /^[-+]?[\d,.]+(e[-+]?\d+)?( ?[a-z%]+)?$/i;

function cleaned(cell: string): string {
  const text = cell.replace(/[\p{Cc}\u2028\u2029]+/gu, ' ').trim();
  return FORMULA.test(text) && !NUMBER.test(text) ? `'${text}` : text;
}

export function linesOf(rows: readonly (readonly string[])[]): string {
  return rows.map((cells) => `${cells.map(cleaned).join('\t')}\n`).join('');
}
