// The look of the paper, and the helpers through which results enter its text.

#let results = json("results.json")
#let claims = results.claims
#let shade = (
  "holds": rgb("#00704f"),
  "does not hold": rgb("#b34700"),
  "cannot tell": luma(85),
  "cannot be compared": luma(85),
)

#let paper(title, body) = {
  set document(title: title, date: none)
  set page(paper: "a4", margin: (x: 2cm, y: 2.1cm), numbering: "1")
  set text(size: 10.5pt, lang: "en", region: "GB")
  set par(justify: true)
  set heading(numbering: "1.1")
  set math.equation(numbering: none)
  show heading: set block(above: 1.3em, below: 0.8em)
  show figure: set block(spacing: 1.4em)
  show figure.caption: caption => align(left, text(9.5pt, caption))
  show figure.where(kind: table): set figure.caption(position: top)
  show table: set par(justify: false)
  body
}

// Every sentence that states a finding goes through this.
#let by-verdict(claim, holds, fails, unclear) = (
  "holds": holds,
  "does not hold": fails,
  "cannot tell": unclear,
).at(claim.verdict)

#let verdict(claim) = text(fill: shade.at(claim.verdict), weight: "bold", claim.verdict)

#let listed(items) = items.join(", ", last: " and ")

#let tally(counts) = {
  let phrases = (
    "holds": n => if n == 1 [1 holds] else [#n hold],
    "does not hold": n => if n == 1 [1 does not hold] else [#n do not hold],
    "cannot tell": n => [for #n we cannot tell],
    "cannot be compared": n => [#n cannot be compared],
  )
  listed(phrases.keys().filter(name => counts.at(name, default: 0) > 0).map(name => (
    phrases.at(name)(counts.at(name))
  )))
}

#let tally-of(prefix) = {
  let verdicts = claims.keys().filter(key => key.starts-with(prefix)).map(key => claims.at(key).verdict)
  tally(shade.keys().map(name => (name, verdicts.filter(it => it == name).len())).to-dict())
}

#let against-linear(method, reference: [the regression's]) = {
  let claim = claims.at(method + "_beats_linear")
  [#by-verdict(claim)[is above][is below][cannot be told from] #reference, with a
    difference of #claim.estimate points]
}

// The first row is the header, and a row of one cell is a heading.
#let sheet(rows, caption, text-columns: (0,), size: 9pt, notes: none, ..arguments) = {
  let width = rows.first().len()
  let cells(row) = if row.len() == 1 {
    table.cell(colspan: width, fill: luma(240), emph(row.first()))
  } else { row }
  let body = text(size, table(
    columns: width,
    stroke: none,
    inset: (x: 5pt, y: 3pt),
    align: (column, row) => if column in text-columns { left } else { right } + if row == 0 { bottom } else { top },
    ..arguments,
    table.hline(stroke: 0.7pt),
    table.header(..rows.first().map(strong)),
    table.hline(stroke: 0.4pt),
    ..rows.slice(1).map(cells).flatten(),
    table.hline(stroke: 0.7pt),
  ))
  // A table with notes is a long one, so it floats and does not leave half a page empty.
  if notes == none { figure(body, kind: table, caption: caption) } else {
    figure(body + align(left, text(size, notes)), kind: table, caption: caption, placement: auto)
  }
}

#let plot(name, caption) = figure(image(name + ".pdf"), caption: caption, placement: auto)
