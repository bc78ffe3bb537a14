"use strict";
// A user's text reaches the page only as text nodes.
const element = (id) => document.getElementById(id);
const embedded = (id) => JSON.parse(element(id).textContent);
const written = (value, options) => value.toLocaleString("en", options);

function setUpSlider({ rates, curves, counts }) {
  const digits = counts ? { maximumFractionDigits: 1 } : { maximumSignificantDigits: 4 };
  function show() {
    const step = element("rate").valueAsNumber;
    const { referred, left } = curves[element("method").value][element("ranking").value];
    const percent = written(rates[step], { style: "percent", maximumFractionDigits: 1 });
    element("rate").setAttribute("aria-valuetext", percent);
    element("percent").textContent = percent;
    element("referred").textContent = written(referred[step]);
    element("cases").textContent = written(referred.at(-1));
    element("left").textContent = written(left[step], digits);
    element("before").textContent = written(left[0], digits);
  }
  for (const id of ["method", "ranking", "rate"]) element(id).addEventListener("input", show);
  show();
}

function setUpPatients({ rows, names }) {
  const pageSize = 15;
  const shownAtFirst = 8;
  let found = rows;
  let start = 0;

  function drawRow(row) {
    const line = element("patient-rows").insertRow();
    for (const text of row.slice(0, -1)) line.insertCell().textContent = text;
    const used = row.at(-1);
    const cell = line.insertCell();
    if (used.length === 0 || used.length === names.length) {
      cell.textContent = used.length ? "All" : "None";
      return;
    }
    let holder = cell;
    for (const [count, position] of used.entries()) {
      if (count === shownAtFirst) {
        holder = cell.appendChild(document.createElement("details"));
        holder.appendChild(document.createElement("summary")).append(`${used.length - count} more`);
      }
      const tag = document.createElement("span");
      tag.className = "feature";
      tag.textContent = names[position];
      holder.append(tag, " ");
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

  element("find").addEventListener("input", (event) => {
    const wanted = event.target.value.trim().toLowerCase();
    const named = names.map((name) => name.toLowerCase().includes(wanted));
    const matches = (row) =>
      row.slice(0, -1).some((text) => text.toLowerCase().startsWith(wanted)) ||
      row.at(-1).some((position) => named[position]);
    found = rows.filter(matches);
    show(0);
  });
  element("previous").addEventListener("click", () => show(start - pageSize));
  element("next").addEventListener("click", () => show(start + pageSize));
  show(0);
}

setUpSlider(embedded("slider-data"));
const patients = embedded("patient-data");
if (patients) setUpPatients(patients);
