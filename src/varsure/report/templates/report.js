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

function setUpPatients({ rows, names, header, identifiers }) {
  const pageSize = 15;
  const shownAtFirst = 4;
  const headings = [...document.querySelectorAll("#patients th")];
  let sorted = rows;
  let found = rows;
  let start = 0;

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
    element("showing").textContent = found.length
      ? `${written(start + 1)} to ${written(end)} of ${written(found.length)}`
      : "No match";
    element("previous").disabled = start === 0;
    element("next").disabled = end === found.length;
  }

  function find() {
    const wanted = element("find").value.trim().toLowerCase();
    const named = names.map((name) => name.toLowerCase().includes(wanted));
    const ids = (row) => row.slice(0, identifiers).map((text) => text.toLowerCase());
    // An id outranks a row of the same number, since people know their patients by it.
    const exactness = (row) => (wanted ? ids(row).lastIndexOf(wanted) : -1);
    const matches = (row) =>
      row.slice(0, -1).some((text) => text.toLowerCase().startsWith(wanted)) ||
      row.at(-1).some((position) => named[position]);
    found = sorted.filter(matches).sort((a, b) => exactness(b) - exactness(a));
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

setUpSlider(embedded("slider-data"));
const patients = embedded("patient-data");
if (patients) setUpPatients(patients);
