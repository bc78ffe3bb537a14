"use strict";
// A user's text reaches the page only as text nodes.
const element = (id) => document.getElementById(id);
const embedded = (id) => JSON.parse(element(id).textContent);
const written = (value, options) => value.toLocaleString("en", options);
const plural = (noun, count) => (count === "1" ? noun : `${noun}s`);

// After Back, a browser restores the controls without an input event.
function follow(ids, show) {
  for (const id of ids) element(id).addEventListener("input", show);
  window.addEventListener("pageshow", () => setTimeout(show));
  show();
}

function setUpSlider({ rates, curves, counts, metric }) {
  const digits = counts ? { maximumFractionDigits: 1 } : { maximumSignificantDigits: 4 };
  follow(["method", "ranking", "rate"], () => {
    const step = element("rate").valueAsNumber;
    const { deferred, left } = curves[element("method").value][element("ranking").value];
    const percent = written(rates[step], { style: "percent", maximumFractionDigits: 1 });
    const [cases, score] = [written(deferred[step]), written(left[step], digits)];
    const what = counts ? `${plural("error", score)} left` : metric;
    element("rate").setAttribute("aria-valuetext", percent);
    element("percent").textContent = percent;
    element("deferred").textContent = cases;
    element("cases").textContent = `${plural("case", cases)} of ${written(deferred.at(-1))}`;
    element("left").textContent = score;
    element("before").textContent = `${what}, from ${written(left[0], digits)}`;
  });
}

// Numbers sort by value and ahead of text, and lists of features by length.
function sortKey(cell) {
  if (Array.isArray(cell)) return cell.length;
  const value = Number(cell.split(" to ")[0].replaceAll(",", "").replace("−", "-") || NaN);
  return Number.isNaN(value) ? cell.replace(/(\d),(?=\d)/g, "$1") : value;
}

const collator = new Intl.Collator("en", { numeric: true });
function compare(a, b) {
  if (typeof a !== typeof b) return typeof a === "number" ? -1 : 1;
  return typeof a === "number" ? a - b : collator.compare(a, b);
}

function setUpPatients({ rows, names, header, identifiers, untested, whole }) {
  const pageSize = matchMedia("(max-width: 40rem)").matches ? 3 : 15;
  const shownAtFirst = 4;
  const headings = [...document.querySelectorAll("#patients th")];
  let sorted = rows;
  let found = rows;
  let start = 0;
  let note = "";

  function drawFeatures(holder, used) {
    if (used.length === 0 || used.length === names.length) {
      holder.textContent = used.length ? "All" : "None";
      return;
    }
    if (used.length > shownAtFirst) {
      holder = holder.appendChild(document.createElement("details"));
      holder.appendChild(document.createElement("summary")).append(`${used.length} features`);
    }
    for (const position of used) {
      const tag = document.createElement("span");
      tag.className = "feature";
      tag.textContent = names[position];
      holder.append(tag, " ");
    }
  }

  function drawRow(row) {
    const line = element("patient-rows").insertRow();
    for (const [column, value] of row.entries()) {
      const cell = line.insertCell();
      cell.dataset.label = header[column];
      const holder = cell.appendChild(document.createElement("div"));
      if (Array.isArray(value)) drawFeatures(holder, value);
      else holder.textContent = value;
      // The marks are the last columns before the features.
      cell.classList.toggle("marked", value === "yes" && column >= row.length - 3);
    }
  }

  function show(from) {
    start = from;
    const end = Math.min(start + pageSize, found.length);
    element("patient-rows").replaceChildren();
    found.slice(start, end).forEach(drawRow);
    const range = `${written(start + 1)} to ${written(end)} of ${written(found.length)}`;
    element("showing").textContent = found.length ? `${note} ${range}`.trim() : note;
    element("previous").disabled = start === 0;
    element("next").disabled = end === found.length;
  }

  // A number is first a row, then an id. "row 25" and "id 25" ask for only the one.
  function find() {
    const typed = element("find").value.trim().toLowerCase();
    const [, only, wanted] = typed.match(/^(?:(row|id) +)?(.*)$/s);
    const isRow = (row) => only !== "id" && row[0] === wanted;
    const id = (row) => (only !== "row" && identifiers > 1 ? row[1].toLowerCase() : null);
    const isId = (row) => id(row) === wanted;
    const named = names.map((name) => /\D/.test(typed) && name.toLowerCase().includes(typed));
    const isLike = (row) => id(row)?.startsWith(wanted) || row.at(-1).some((at) => named[at]);
    const tests = [isRow, isId, isLike];
    found = typed ? [...new Set(tests.flatMap((test) => sorted.filter(test)))] : sorted;
    const absent = typed ? untested.filter((row) => isRow(row) || isId(row)) : [];
    const called = ([row, own]) => (own ? `Row ${row} (id ${own})` : `Row ${row}`);
    note = absent.map((row) => `${called(row)} was in no test set, so it has no prediction.`).join(" ");
    if (!note && !found.length) {
      note = whole
        ? "No row, id or feature matches."
        : "None on this page matches: predictions.csv has all tested rows.";
    }
    show(0);
  }

  function sortBy(column) {
    const sign = headings[column].getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const heading of headings) heading.removeAttribute("aria-sort");
    headings[column].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const keyed = sorted.map((row) => [sortKey(row[column]), row]);
    sorted = keyed.sort(([a], [b]) => sign * compare(a, b)).map(([, row]) => row);
    find();
  }

  headings.forEach((heading, column) => heading.addEventListener("click", () => sortBy(column)));
  element("previous").addEventListener("click", () => show(start - pageSize));
  element("next").addEventListener("click", () => show(start + pageSize));
  follow(["find"], find);
}

if (element("slider-data")) setUpSlider(embedded("slider-data"));
if (element("patient-data")) setUpPatients(embedded("patient-data"));
window.addEventListener("beforeprint", () => {
  for (const folded of document.querySelectorAll("figure > details, section > details")) folded.open = true;
});
