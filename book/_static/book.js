// What the theme lacks. This runs before MathJax reads the page.

// Formulas. MathJax 3 cannot break a line, so each formula is cut into pieces that the browser
// can wrap: first between clauses, then before a relation or a sign.
const TOKEN = /\\(?:begin|end)\{[^}]*\}|\\(?:left|right)\b\s*(?:\\[a-zA-Z]+|\\?.)|\\\\(?:\[[^\]]*\])?|\\[a-zA-Z]+|\\?[^]/g;
const OPENS = /^(\\begin\{|\\left(?![a-z])|\\langle$|\\?[{([]$)/;
const CLOSES = /^(\\end\{|\\right(?![a-z])|\\rangle$|\\?[})\]]$)/;
const ROW = /^\\(\\|cr$)/;
const CLAUSE = /^\\q?quad$/;
const SIGN = /^([=+\-<>]|\\(le|leq|ge|geq|approx|propto|sim|iff|Rightarrow))$/;

/** `tex` as [separator, text] pairs, cut at each `separator` that is outside all brackets. */
function cut(tex, separator) {
  const parts = [["", ""]];
  let depth = 0;
  for (const token of tex.match(TOKEN) ?? []) {
    const last = parts.at(-1);
    depth += OPENS.test(token) - CLOSES.test(token);
    const attached = /(^|[_^:]|\\not)\s*$/.test(last[1]); // as in X_+ or = -1
    if (depth === 0 && separator.test(token) && !attached) parts.push([token, ""]);
    else last[1] += token;
  }
  return parts;
}

function span(name, ...content) {
  const element = Object.assign(document.createElement("span"), { className: name });
  element.append(...content);
  return element;
}

function pieces(tex, style) {
  return cut(tex, SIGN).map(([sign, text]) =>
    span("dt-piece", `\\(${style}${sign && "{}"}${sign}${text}\\)`));
}

function wrapDisplayed(formula) {
  const source = [...formula.childNodes].findLast((node) => /^\s*\\\[/.test(node.data ?? ""));
  if (!source) return;
  let tex = source.data.trim().slice(2, -2).trim();
  const tags = [...tex.matchAll(/\\tag\{([^{}]*)\}/g)];
  if (tags.length > 1) return;
  // Sphinx puts this around any formula that holds a matrix.
  tex = tex.replace(tags[0]?.[0] ?? "", "").replace(/^\\begin\{split\}([^]*)\\end\{split\}$/, "$1");
  if (cut(tex, ROW).length > 1 || cut(tex, /^&$/).length > 1) tex = `\\begin{aligned}${tex}\\end{aligned}`;
  // A phone has no room for columns, so there each row wraps by itself.
  const rows = tex.trim().match(/^\\begin\{(aligned|gathered)\}((?:(?!\\end\{\1\})[^])*)\\end\{\1\}$/);
  const lines = rows && innerWidth < 600 ? cut(rows[2], ROW).map(([, row]) => row) : [tex];
  const body = lines.map((line) => {
    const columns = cut(line.replace(/^\s*&/, "{}&"), /^&$/); // every second & starts a clause
    const flat = columns.map(([, text], i) => (i && i % 2 === 0 ? "\\qquad " : " ") + text).join("");
    const clauses = cut(flat, CLAUSE).map(([, text]) => pieces(text, "\\displaystyle "));
    return span("dt-line", ...clauses.map((clause) => span("dt-clause", ...clause)));
  });
  const number = tags.map((tag) => span("dt-tag", `\\(\\text{(${tag[1]})}\\)`));
  source.replaceWith(span("dt-formula", span("dt-lines", ...body), ...number));
}

document.querySelectorAll("article div.math").forEach(wrapDisplayed);
for (const formula of document.querySelectorAll("article span.math")) {
  const tex = formula.textContent.slice(2, -2);
  if (tex.length > 40) formula.replaceChildren(...pieces(tex, ""));
}

// A piece that is still too wide shrinks. In units of its box's width, that holds on paper too.
addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  const sizes = new Map();
  for (const piece of document.querySelectorAll("article .math mjx-container")) {
    const math = piece.firstElementChild;
    const ems = math.getBoundingClientRect().width / parseFloat(getComputedStyle(math).fontSize);
    // A formula with several numbers fills the line, and states its least width instead.
    const width = parseFloat(piece.style.minWidth) || ems;
    const room = piece.closest("div.math") ? 98 : 75; // in a sentence, the box is the screen
    sizes.set(piece, `min(${piece.style.fontSize}, ${room / width}cqw)`);
  }
  sizes.forEach((size, piece) => (piece.style.fontSize = size));
  document.documentElement.dataset.formulas = "fitted";
  document.querySelector(":target")?.scrollIntoView({ behavior: "instant" }); // the page has moved
});

// The theme leaves a phone's drawer open after a tap on a link within the page.
document.addEventListener("click", ({ target }) => {
  target.closest("dialog a[href]")?.closest("dialog").close();
});

// A figure that a phone has shrunk grows to its own size at a tap, and then scrolls sideways.
document.addEventListener("click", ({ target, clientX }) => {
  if (!target.matches(".dt-picture img")) return;
  const picture = target.parentElement;
  const { left, width } = picture.getBoundingClientRect();
  picture.classList.toggle("dt-enlarged");
  picture.scrollLeft = ((clientX - left) / width) * (picture.scrollWidth - width);
});

// On paper nobody can open a derivation.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details.sd-dropdown:not([open])");
  closed.forEach((box) => (box.open = true));
  addEventListener("afterprint", () => closed.forEach((box) => (box.open = false)), { once: true });
});

// Search. Sphinx scores each word alone, so "level set" would rank any heading with "set" first.
// Put first the chapters that have the whole phrase in a heading, or define it in bold.
if (window.Scorer) {
  const plain = (text) => text.toLowerCase().replace(/\W+/g, " ").trim().replace(/s\b/g, "");
  Scorer.score = ([page, , , , score]) => {
    const box = document.querySelector("input[name=q]:focus");
    const query = plain(box?.value ?? new URLSearchParams(location.search).get("q") ?? "");
    const { alltitles, docnames } = Search._index;
    const heads = ([title, places]) =>
      plain(title).includes(query) && places.some(([place]) => docnames[place] === page);
    const about = score >= 50 || Object.entries(alltitles).some(heads); // 50 and up: in the index
    const chapter = page.startsWith("notebooks/");
    return score + chapter + about * (chapter ? 200 : 20);
  };
}
