// The sections that go beyond the two sources.
#import "parts.typ": *

= Beyond the sources

== Our recipe

Our recipe, the _masked ensemble_, trains in stages, so that its predictor never learns from a selector's masks. Score
tests first set aside the features that show no sign of bearing on the target. A small ensemble then
learns to predict from any subset of the rest, under random masks, and is frozen. On a short table
it studies the predictions of a full model, since the labels are too few. A selector learns
which few features reproduce the ensemble's all-feature answer for each patient. It never sees a
label, and in place of REINFORCE it flips single features of a mask to measure what each is worth.
Validation rows, taken from the training rows, set the price of a feature. _Asking in turn_
uses the same ensemble, but requests one feature at a time, seeing only those that it already has,
and stops when it expects little from the others.

The recipe uses #results.features.varsure features per patient, where the shaped model uses
#results.features.invase_shaped (@tab-methods), though both must measure every feature that they pick from. Its AUC #against-linear("varsure", reference: [that of logistic regression on all features]). The shaped
model's #against-linear("invase_shaped").

A selector reads every feature before it picks, so its mask explains a prediction but saves no
measurement. Other methods do save them (@fig-cost). Asking in turn requests
#results.features.ask_in_turn features per patient, and its AUC #against-linear("ask_in_turn"). The
projected GP needs #results.features.gp_projected, and its AUC #against-linear("gp_projected").
#if "shortlist" in results.features [The _shortlist_, which varsure recommends for a user's own
  table, projects a stack of GPs and a forest onto a short equation. It needs
  #results.features.shortlist features, and its AUC #against-linear("shortlist").]

#sheet(results.tables.methods)[Every method on WDBC. "Features" are those used per patient: INVASE
  still needs every feature measured, and the masked ensemble all that pass its screening. "Finds errors" is the AUROC of a method's
  uncertainty for telling its errors from correct predictions. Errors are counted in the
  #results.sizes.wdbc.pooled pooled predictions, before and after queries by its own uncertainty or by
  margin.] <tab-methods>

#plot("wdbc-quality_by_cost")[What each further measurement buys on WDBC, for the methods that save
  measurements.] <fig-cost>

== Problems with known answers

#if results.benchmark == none [
  The benchmark on generated problems, where each row's relevant inputs are known, *was not run* for
  this document. It is in `config/benchmarks.yaml`.
] else [
  #let (matched, missed) = (results.benchmark.matched, results.benchmark.missed)
  In the generated problems of @tab-benchmark each row's relevant inputs are known. We compare our
  rounded medians with those published for Hide&Seek [5], which we did not run.
  #if matched != () [The recipe matches or beats them on #listed(matched).]
  #if missed != () [The recipe falls short of them on #listed(missed).]
  At this size INVASE trains in stages that we chose on other draws of these problems: its
  predictor learns first, and a fading bonus on the mask's entropy keeps its selector exploring. The
  variants with a variance also choose their weight penalty on held-out training rows, so their
  difference from vanilla INVASE does not measure the variance alone.

  #sheet(results.benchmark.table)[True positive rate / false discovery rate of the selected inputs
    in percent, or F1 for the problems with 100 inputs. Medians over the number of seeds in square
    brackets.] <tab-benchmark>
]

== Do the masks leak the label?

A selector that has seen every feature can encode its answer in which ones it picks. The mask then
looks like an explanation, while the selected values matter little. We test for this with models
that were trained apart from the selector (@tab-leakage). A mask that predicts the label is not yet
a leak, since requests made in turn rightly depend on values already seen. It leaks if it adds to
what the selected values say. Where those values already decide nearly every case there is little
left to add, so finding no leak does not make a mask an explanation.
#let found = results.leaks
#if "leaks" in found [The audit finds a leak in: #found.leaks.join("; ").]
#if "no leak found" in found [The audit finds no leak in: #found.at("no leak found").join("; ").]
#if "cannot tell" in found [We cannot tell for: #found.at("cannot tell").join("; ").]

#sheet(results.tables.leakage, text-columns: (0, 5))[The leakage audit on WDBC: AUC-ROC (%) of the
  method, of an independent evaluator given the selected values, and of a classifier given only the
  mask; then the log density that the mask adds to the evaluator.] <tab-leakage>

== Do the instance-wise and the global selections agree?

#let agrees(method) = by-verdict(claims.at(method + "_agrees"))[more often than chance][no more often
  than chance][at a rate that we cannot tell from chance]
For each split we ask how many of the features that a selector used for its patients lie in the
subset that the projected GP chose on the same training rows (@tab-agreement). The recipe picks from
that subset #agrees("varsure"), asking in turn #agrees("ask_in_turn"), and the shaped model
#agrees("invase_shaped"). Radius, perimeter and area measure nearly the same thing, so we also count
a feature's strongly correlated stand-ins. @tab-favourites names the most used features, and
@fig-selections shows how far the selections differ between patients.

#sheet(results.tables.agreement)[The share of the features used for WDBC's patients that lie in the
  GP's subset, beside the share for features picked at random.] <tab-agreement>

#sheet(results.tables.favourites)[The most used features: the percentage of each method's test
  predictions that use them.] <tab-favourites>

#plot("wdbc-selections")[The features that each prediction used, for the first split's test patients
  in order of prediction.] <fig-selections>

== Referral with a guarantee

A curve of gains does not tell a clinic where to set its threshold. For the saved models we fit on
#results.referral.fit rows and hold out #results.referral.held. Exact binomial tests, in a fixed
sequence from the surest of those patients to the least sure, then set a threshold at which the
error rate among the cases that are kept is bounded with a stated confidence.
#if "shortlist" in results.features [The shortlist is instead fitted on all rows, and its rule is set
  on cross-validated predictions, so its promise is approximate.]
These are the promises
of this run, each for its own model:

#list(..results.referral.statements.map(((method, statement)) => [*#method.* #statement]))
