// Numbers written here are cited from a source. All of ours come from `results`.
#import "parts.typ": *
#import "diagrams.typ"

#let title = "Which measurements, and which patients? A replication of two methods of feature selection"
#show: paper.with(title)
#let (wdbc, friedman) = (results.sizes.wdbc, results.sizes.friedman)

#align(center)[
  #text(17pt, weight: "bold")[Which measurements, and which patients?] \
  #v(2pt)
  #text(12.5pt)[A replication of uncertainty-aware INVASE and of projection for Gaussian processes]

  #text(9.5pt)[Built by varsure #results.version]
]

#if results.quick {
  block(width: 100%, inset: 8pt, radius: 3pt, fill: rgb("#fdf0e3"))[
    *This is a quick run* of #wdbc.splits splits. It shows that the workflow runs. Do not cite its
    numbers or its verdicts.
  ]
}

#pad(x: 1cm, y: 4pt)[
  *Abstract.* We rebuild two methods from their descriptions: an instance-wise selector that
  reports its own uncertainty, and a global selector that projects a Gaussian process (GP) onto
  fewer inputs. We audit #results.tally.values().sum() published claims on held-out rows:
  #tally(results.tally). Referring the most uncertain fifth of breast-cancer cases
  removes #claims.bias_removed.value% of the squared error, which
  #by-verdict(claims.bias_removed)[bears out][falls short of][neither confirms nor refutes] the
  published "almost all". Reward shaping
  #by-verdict(claims.shaping)[improves][does not improve][has no clear effect on] the variance. At
  three features, projection #by-verdict(claims.projecting_wins)[beats][does not beat][cannot be
    told from] refitting. Our own recipe uses #results.features.varsure of #wdbc.features features
  per patient, picked after measuring, and its AUC #against-linear("varsure", reference: [that of logistic regression on all features]).
  #if results.replication != none [

    One table cannot settle the central claims, so we test them on
    #results.replication.problems problems#if results.replication.stored [ (stored results)].
    #results.replication.answers.join(" ")
  ]
]

= The question and the test

A clinic wants to know which measurements a prediction needs, and which cases should go to an
expert. Zhong and Zhang [1] choose features for each patient and rank patients by a
learned variance. Riihimäki and Vehtari [2] choose one set for everyone. Both report on the
Wisconsin Diagnostic Breast Cancer table (WDBC) [3], which lets us set them side by side.

We draw #wdbc.splits stratified splits of WDBC, each of #wdbc.train training and #wdbc.test test
rows. Every model, and its scaling, is fitted afresh on a split's training rows, and the
#wdbc.pooled test predictions are pooled. Malignant is the positive class unless we say otherwise.
Friedman's regression problem, in which five of ten inputs matter, is drawn #friedman.splits times,
with #friedman.train training and #friedman.test test rows. Ranges in brackets are 95% intervals.
Those of pooled scores resample patients, since a patient stands in several test sets. Those of
means over splits allow for the overlap of the splits.

Each claim gets a measure and a range in which the claim is true. It _holds_ if our whole interval
is in that range, and _does not hold_ if the whole interval is outside it. Otherwise we _cannot
tell_. The wording of each finding below is chosen by its verdict when this document is built.

= The two methods

== Uncertainty-aware INVASE

INVASE [4] trains three networks together (@fig-invase). A selector looks at a patient's features
$x$ and draws a mask $s$. A predictor sees only what the mask lets through, and a baseline sees
everything. Zhong and Zhang give the predictor a variance $sigma^2$ beside its mean $mu$, train both
by the Gaussian likelihood, and add the variance to the selector's reward:
$ R = underbrace((y - f(x))^2, "baseline's loss")
  - underbrace([1/2 log sigma^2 + (y - mu)^2 / (2 sigma^2)], "predictor's loss")
  + omega sigma^2 - lambda norm(s)_0 / d. $
The signs here follow their text, where it and their equations disagree, and the division by the
number of features $d$ follows their code. We call the method _shaped_ at $omega > 0$ (theirs is 0.1),
_unshaped_ at $omega = 0$, and _vanilla_ without the variance. By default our networks are smaller
than theirs, our inputs are standardised and our $sigma^2$ is bounded on both sides.

#figure(diagrams.invase, caption: [Uncertainty-aware INVASE. The dashed boxes are what it adds to
  INVASE. In place of Zhong and Zhang's Figure 1.]) <fig-invase>

== Projection for Gaussian processes

Riihimäki and Vehtari fit one GP on all features. A submodel is then fitted not to the data but to
that full model: its hyperparameters minimise the Kullback-Leibler (KL) divergence from it. A
_downward excursion_ removes the feature whose loss costs least, and repeats (@fig-projection). In
regression both models are Gaussians over the $n$ targets, with covariances $C$:
$ "KL" = 1/2 [log abs(C_"sub") - log abs(C_"full") + tr(C_"sub"^(-1) C_"full") - n]. $
For classes, expectation propagation gives a Gaussian over the latent values, and the submodel gets
a noise term to absorb what the removed features explained. The slides only outline this step, so
ours is one reading of it.

#figure(diagrams.projection, caption: [The downward excursion.]) <fig-projection>

= Does the variance find the errors? <invase>

With no queries, the shaped model's AUC-ROC is #claims.auc_roc.estimate, which
#by-verdict(claims.auc_roc)[matches or beats][falls short of][may or may not match] the published
#claims.auc_roc.published. Its average precision for benign cases is
#claims.average_precision_negative.estimate, which
#by-verdict(claims.average_precision_negative)[matches or beats][falls short of][may or may not
  match] the published #claims.average_precision_negative.published.

A _query_ replaces a prediction by the true label (@fig-deferral). Querying the fifth of cases with
the largest variance removes #claims.bias_removed.estimate percent of the squared error.
#by-verdict(claims.bias_removed)[That bears out the paper's "almost all".][That falls short of the
  paper's "almost all".][We cannot tell whether that is the paper's "almost all".] Those queries reach #claims.errors_found.estimate percent of the errors,
#by-verdict(claims.errors_found)[which is][which is not][which may or may not be] the great
majority. At 10% queries the variance #by-verdict(claims.beats_random)[gains more than][gains no
  more than][cannot be told from] a random ranking.

#plot("wdbc-deferral_shaped")[The shaped model's scores against the share of cases queried. The oracle
  knows the errors, and the margin is #box[$p(1 - p)$]. After Zhong and Zhang's Figure 2, whose loss
  is twice our squared error.] <fig-deferral>

@tab-auc and @tab-precision give the gains in points. A better model has less to gain, so we judge
each gain as a share of the oracle's. Of the published gains, #tally-of("gain_"). The lowest rates
query a handful of cases. Where one lucky query would move a share by more than our tolerance, the
gains _cannot be compared_, whichever is larger.

Any classifier can rank its cases by the margin $p(1 - p)$ at no cost, a comparison that the paper
leaves out. At telling errors from correct predictions, the margin
#by-verdict(claims.margin_wins)[is better than][is no better than][cannot be told from] the learned
variance: its AUROC less the variance's is #claims.margin_wins.estimate.

#sheet(results.tables.gain_auc_roc)[Points of AUC-ROC (%) gained at each query rate: Zhong and
  Zhang's Table 1, and ours for the shaped model.] <tab-auc>

#sheet(results.tables.gain_average_precision)[Points of average precision (%) gained at each query
  rate: Zhong and Zhang's Table 2, and ours with either class as the positive one.] <tab-precision>

A model trained on worst radius alone should be unsure from about #claims.radius_starts.published to
#claims.radius_ends.published, where the classes mix. Ours is unsure from
#claims.radius_starts.value to #claims.radius_ends.value (@fig-profiles). The lower end
#by-verdict(claims.radius_starts)[agrees][does not agree][depends on where we cut], and the upper
end #by-verdict(claims.radius_ends)[agrees][does not agree][depends on where we cut].

#plot("wdbc-feature_profiles")[$mu plus.minus sigma$ of models trained on one feature each, over the
  training labels. After Zhong and Zhang's Figure 3.] <fig-profiles>

The paper credits reward shaping with making the variance a better sign of error (@fig-shaping).
#by-verdict(claims.shaping)[We find that it does.][We find that it does not.][We cannot tell whether
  it does.] On the same splits and patients, shaping changes the variance's AUROC for finding errors
by #claims.shaping.estimate.

#plot("wdbc-error_by_variance")[Test error against the predicted variance, with and without shaping.
  After Zhong and Zhang's Figure 4.] <fig-shaping>

== The published protocol, beside ours

The authors released their code, which made this comparison possible. It differs from their paper
in ways that bear on the claims (`invase+.py` at commit 44881d3). It trains once on 80% of the rows,
then draws each of its 20 test sets from all rows, so about 80% of a test set was trained on. Its
shaping term is a constant of the selector's loss, so $omega$ moves no gradient. Its reward uses
cross-entropy, its variance branch has one hidden layer, and its inputs are not scaled. We implement
the paper, not the code. As we read it, the loss curve stored with that code (`loss.png`) is at about 40% of its
start after 20% queries, and reaches zero near 40%.

#if results.protocols == none [
  The studies that train at the authors' size under both protocols *were not run* for this document.
  They are in `config/benchmarks.yaml`.
] else [
  #let (honest, published) = (results.protocols.authors_honest, results.protocols.authors_published)
  @tab-protocols holds our implementation at the authors' settings under both protocols. With held-out
  test rows its AUC-ROC is #honest.auc_roc.estimate, and with test rows drawn as in their code it is
  #published.auc_roc.estimate. The last column scores one fit, largely on its own training rows.
  It is there for comparison only, and no other result in this document uses it. At these settings
  $sigma^2$ has no ceiling, as in the paper. Under ours, batch norm drives many cases to the ceiling
  whether they are right or wrong, and the ranking fails.

  #let keys = ("auc_roc", "average_precision_negative", "bias_removed", "errors_found",
    "gain_auc_roc_5", "gain_auc_roc_10")
  #let cell(claim) = [#claim.estimate #box(width: 2cm, align(left, verdict(claim)))]
  #sheet(
    (
      ("Claim", "Published", "Held-out test rows", "Test rows from all rows"),
      ..keys.map(key => (honest.at(key).claim, honest.at(key).published, cell(honest.at(key)),
        cell(published.at(key)))),
    ),
    columns: (1fr, auto, auto, auto),
    size: 8.5pt,
  )[The authors' settings under both protocols. Measures and rules are those of @tab-audit.] <tab-protocols>
]

= Does projection keep what the full model knows?

On Friedman's problem the excursion's last five inputs are the relevant ones in
#claims.friedman.estimate percent of draws (@fig-excursion), so the method
#by-verdict(claims.friedman)[usually finds them][does not usually find them][may or may not find
  them as a rule]. @fig-divergence and @fig-density show what each removal costs.

#plot("friedman-excursion")[The downward excursion on Friedman's problem. Grey is kept and white is
  removed, with shades between where draws differ. After Riihimäki and Vehtari.] <fig-excursion>

#plot("friedman-divergence")[KL divergence from the full model along that excursion: the median over
  draws, and their range. After Riihimäki and Vehtari.] <fig-divergence>

#plot("friedman-density_by_size")[Predictive density of the test rows along that excursion. After
  Riihimäki and Vehtari.] <fig-density>

On WDBC (@fig-wdbc, @tab-densities) the full model's predictive density is
#claims.density_full.estimate, which #by-verdict(claims.density_full)[matches or beats][falls short
  of][may or may not match] the published #claims.density_full.published. Another choice of test rows
moves every density at once, so we judge submodels by what they lose from the full model. Of the
slides' losses, #tally-of("loss_"). Three projected features lose #claims.loss_projected_3.estimate,
#by-verdict(claims.loss_projected_3)[in line with or below][more than][which we cannot tell from] the
published #claims.loss_projected_3.published.

#let (plain, searched) = (results.smallest.excursion, results.smallest.search)
Is that their split, their search or our reading? Over our splits the excursion's three features lose
from #plain.least to #plain.most, and #plain.as_slides of #wdbc.splits lose as little as the slides', given their rounding.
#if plain.as_slides == 0 [So it would take a luckier split than any of ours.] else [So a split like
  theirs does occur.] Refitted, the same features lose #claims.loss_refit_3.estimate, against the
published #claims.loss_refit_3.published. If the same projections are judged by their left-out
predictions, in place of the latent divergence, and calibrated to the full model's, three features
lose #searched.estimate, and #searched.as_slides of #wdbc.splits splits match the slides. A separate
benchmark (`benchmarks/three_features.py`, which the rebuild does not repeat) found that projecting
every removal, as the slides do, changes nothing, and that calibration accounts for about a third of the
difference. So part of it may be our reading. The rest needs a search that the slides do not
describe, or a lucky split.

The slides' case for projecting is that at three features it beats a GP refitted on the same ones,
by #claims.projecting_wins.published. #by-verdict(claims.projecting_wins)[It does so here too][It
  does not do so here][We cannot tell whether it does]: the difference is
#claims.projecting_wins.estimate, which #by-verdict(claims.projecting_lead)[matches][rules
  out][neither confirms nor rules out] a lead of that size. With varsure's own search in place of the plain excursion,
projecting #by-verdict(claims.searched_projection_wins)[beats][does not beat][cannot be told from]
refitting, at #claims.searched_projection_wins.estimate.

#plot("wdbc-excursion")[The downward excursion on WDBC. Shades show the share of splits that keep a
  feature at each size. After Riihimäki and Vehtari.] <fig-wdbc>

#sheet(results.tables.densities)[Predictive density on WDBC: the slides' table, our run of their
  excursion, and varsure's own search. Ours is the geometric mean of the probability given to the
  true class.] <tab-densities>

#if results.engines == none [
  GPflow *was not used* for these figures: they come from varsure's closed forms.
] else [
  GPflow fitted each split's full model, and projected it at the sizes of @tab-engines. Our full and
  projected densities in @tab-densities and in the audit are its own. It has no expectation
  propagation, so it takes our sites. Closed forms of the same model chose the subsets, gave GPflow its
  starting values, and made the refits and the other sizes. The two engines' densities differ by at
  most #results.engines.largest in any split of the excursion.

  #sheet(results.engines.table)[Predictive density along the excursion, by engine. The largest size
    is the full model.] <tab-engines>
]

#if results.alternatives == none [
  The comparison with the other selectors that the slides name *was not run* for this document.
] else [
  @tab-alternatives sets projection beside the other selectors that the slides name.

  #sheet(results.alternatives, size: 8pt)[The projection's predictive density on WDBC by subset size,
    and each other approach's as a multiple of it, paired by split. This study has its own number of
    splits.] <tab-alternatives>
]

#include "replication.typ"

= The audit

Of the claims in @tab-audit, #tally(results.tally). Scores and shares are in percent. A gain is the variance's as a share of
the oracle's, and a loss is the full model's density less the submodel's. The tolerances in "Holds
if" are our choice, and `claims.csv` has the figures to apply others. Letters mark the verdicts that
rest on a definition that we had to guess.

#let audited = results.sources.values().flatten().map(key => claims.at(key))
#let guesses = audited.map(claim => claim.guessed).filter(guess => guess != "").dedup()
#let mark(guess) = if guess != "" { super(numbering("a", 1 + guesses.position(it => it == guess))) }
#let audit-row(key) = {
  let claim = claims.at(key)
  ([#claim.claim#mark(claim.guessed)], claim.published, claim.estimate, claim.rule, verdict(claim))
}
#sheet(
  (
    ("Claim", "Published", "Ours", "Holds if", "Verdict"),
    ..results.sources.pairs().map(((source, keys)) => ((source,), ..keys.map(audit-row))).join(),
  ),
  text-columns: (0, 3, 4),
  columns: (1fr, auto, auto, auto, auto),
  size: 8.5pt,
  notes: guesses.map(guess => [#mark(guess) #guess]).join([ ]),
)[The published claims, and our verdicts.] <tab-audit>

#include "recipe.typ"

#place.flush()

= Limits

- WDBC is one small table from one centre, and a near-perfect score on it says little about a
  clinic. We also used it while developing our methods and the referral rule, so our
  scores on it may flatter them, and its promises above are illustrations.
- The intervals cover the draw of patients or of splits. They do not cover our reading of the
  sources, and they are not corrected for the number of claims.
- A verdict is about our implementation at this run's settings. One that does not hold here is no
  proof that the authors' own run was wrong.
- We worked from the text of both sources, and from the plots stored with Zhong and Zhang's code. Our
  figures follow what the sources say of theirs, and may differ in layout.
- The test on many problems takes two classes and the plain excursion. It does not cover regression,
  or varsure's own search and calibration.
- The expert who answers a query is always right, as in the paper. Real ones are not.

#heading(numbering: none)[Sources]

#set text(9.5pt)
#set enum(numbering: "[1]")
+ Zhong and Zhang. _Uncertainty-aware INVASE: enhanced breast cancer diagnosis feature selection._
  Code in the GitHub repository jx-zhong-for-academic-purpose/Uncertainty-aware-INVASE.
+ Riihimäki and Vehtari. _Variable selection for Gaussian processes using Kullback-Leibler
  projections._ Slides, Helsinki University of Technology.
+ Wolberg, Mangasarian, Street and Street. _Breast Cancer Wisconsin (Diagnostic)._ UCI Machine
  Learning Repository, DOI 10.24432/C5DW2B, CC BY 4.0.
+ Yoon, Jordon and van der Schaar. _INVASE: instance-wise variable selection using neural networks._
  ICLR 2019.
+ Ellinson, Afshar and Cripps. Hide&Seek, in the GitHub repository talellinson/hide-and-seek-icml2026.
