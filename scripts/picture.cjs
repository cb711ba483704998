// Prints an SVG of captured terminals, one above the other.
const fs = require("node:fs");

const [LINE, MARGIN, WIDTH] = [17, 14, 670];
/** @type {(line: string) => string} */
const colour = (line) =>
  /^(\$|\w+@\w+>)/.test(line) ? "#79c0ff" : / beats |You w/.test(line) ? "#7ee787" : / loses /.test(line) ? "#ffa198" : "#c9d1d9";

let top = 0;
const terminals = process.argv.slice(2).map((file) => {
  const lines = fs.readFileSync(file, "utf8").trimEnd().split("\n");
  const height = lines.length * LINE + 2 * MARGIN;
  const rows = lines.map((line, row) => {
    const text = line.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
    return `<text x="${MARGIN}" y="${top + MARGIN + 13 + row * LINE}" fill="${colour(line)}">${text}</text>`;
  });
  const frame = `<rect y="${top}" width="${WIDTH}" height="${height}" rx="8" fill="#161b22"/>`;
  top += height + MARGIN;
  return [frame, ...rows].join("\n");
});
console.log(`<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${top - MARGIN}" xml:space="preserve"
 font-family="Menlo, 'DejaVu Sans Mono', Consolas, monospace" font-size="13">\n${terminals.join("\n")}\n</svg>`);
