#import "parts.typ": *

= The central claims, on many problems

#let replication = results.replication
#if replication == none [
  The replication *was not run* for this document. It is in `config/benchmarks.yaml`.
] else [
  #let origin = if replication.stored [Stored results] else [Fresh results]
  #if replication.stored [
    *These are stored results.* They come with varsure, and this run did not compute them. To do
    so, run `config/benchmarks.yaml`.
  ] else [
    *These are fresh results*, from the replication in this run's folder.
  ]
  We ask three questions of #replication.problems problems with two classes, which
  @fig-replicated-errors and @fig-replicated-projection name. A generated problem is drawn afresh
  each time, and a table is split. Both sides of a difference share the draw's training and test
  rows. A problem's interval is over its draws, allowing for the overlap of a table's splits, and
  problems are pooled with random effects. Projection is the plain excursion, against a GP refitted
  on the same features.

  #list(..replication.answers)

  A difference under #replication.matters.shaping_helps in AUROC, or under
  #replication.matters.projecting_beats_refitting in mean log predictive density, is too small to
  matter. A claim _holds_ if the whole interval is above that, and _the reverse holds_ if it is as far
  below zero. It _makes no difference_ if the interval is between the two, and otherwise _does not
  hold_ if the interval rules out a gain that matters. _It depends_ if the problems on the two sides
  of a trait clearly differ and give different answers. The traits were fixed beforehand:
  #listed(replication.traits). A pooled verdict (@tab-replication) is about the average problem, and
  single problems may differ from it.

  #sheet(replication.table, text-columns: (0, 1, 3), size: 8.5pt)[#origin. The paired differences,
    pooled over problems. The last column counts the single problems in which the claim holds, and
    those in which the reverse holds.] <tab-replication>

  #plot("replication_errors")[#origin. How well INVASE's variance finds errors: with shaping against
    without, and against the margin. Diamonds pool problems, and the grey band is too small to
    matter. An arrow marks an interval that runs off its panel.] <fig-replicated-errors>

  #plot("replication_projection")[#origin. Projecting against refitting, by the number of features
    kept. A problem is left out where it has no more features than that.] <fig-replicated-projection>

  #place.flush()
]
