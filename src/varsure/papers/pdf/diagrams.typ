// The two methods as boxes and arrows. Positions are in centimetres from the top left.

#let at(point) = point.map(length => length * 1cm)

#let node(x, y, width, body, added: false) = place(dx: x * 1cm, dy: y * 1cm, box(
  width: width * 1cm,
  height: 1.2cm,
  radius: 3pt,
  fill: if added { rgb("#fdf0e3") } else { rgb("#e8f1f8") },
  stroke: (thickness: 0.6pt, dash: if added { "dashed" } else { "solid" }),
  align(center + horizon, text(9pt, par(justify: false, leading: 0.5em, body))),
))

#let arrow(..points) = {
  let points = points.pos().map(at)
  let (from, to) = points.slice(-2)
  let angle = calc.atan2((to.at(0) - from.at(0)).pt(), (to.at(1) - from.at(1)).pt())
  let barb(turn) = (to.at(0) - 6pt * calc.cos(angle + turn), to.at(1) - 6pt * calc.sin(angle + turn))
  place(curve(stroke: 0.6pt, curve.move(points.first()), ..points.slice(1).map(curve.line)))
  place(polygon(fill: black, to, barb(22deg), barb(-22deg)))
}

#let note(x, y, body) = place(dx: x * 1cm, dy: y * 1cm, text(9pt, body))

#let invase = box(width: 16cm, height: 3.9cm, align(left, {
  node(0, 0.8, 1.9)[*Features* \ $x$]
  node(2.8, 0.8, 2.6)[*Selector* \ draws a mask $s$]
  node(6.3, 0.8, 2.6)[*Predictor* \ $mu$ from $x$ under $s$]
  node(9.8, 0.8, 2.6, added: true)[*Variance branch* \ $sigma^2$]
  node(13.3, 0.8, 2.7, added: true)[*Shaping* \ $omega sigma^2$]
  node(2.8, 2.6, 2.6)[*Baseline* \ sees all of $x$]
  node(6.3, 2.6, 9.7)[*Reward* \ baseline's loss $-$ predictor's loss $-$ price of the features $+$ shaping]
  for x in (1.9, 5.4, 8.9, 12.4) { arrow((x, 1.4), (x + 0.9, 1.4)) }
  for x in (7.6, 11.1, 14.65) { arrow((x, 2), (x, 2.6)) }
  arrow((0.95, 2), (0.95, 3.2), (2.8, 3.2))
  arrow((5.4, 3.2), (6.3, 3.2))
  arrow((16, 3.2), (16.3, 3.2), (16.3, 0.4), (4.1, 0.4), (4.1, 0.8))
  note(7.8, 0.05)[REINFORCE trains the selector]
}))

#let projection = box(width: 16cm, height: 2.1cm, align(left, {
  node(0, 0.8, 3.1)[*Full model* \ a GP on all features]
  node(4.3, 0.8, 3.1)[*Candidates* \ each lacks one feature]
  node(8.6, 0.8, 3.1)[*Projection* \ least KL from the full]
  node(12.9, 0.8, 3.1)[*Submodel* \ the closest candidate]
  for x in (3.1, 7.4, 11.7) { arrow((x, 1.4), (x + 1.2, 1.4)) }
  arrow((14.45, 0.8), (14.45, 0.4), (5.85, 0.4), (5.85, 0.8))
  note(8, 0.05)[repeat until no feature is left]
}))
