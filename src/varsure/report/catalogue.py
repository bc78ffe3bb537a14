"""Every table and figure that a study can publish, and what each one needs.

The Snakefile reads this, so it imports nothing heavy. `facts` holds the study's task, the names of
its methods and of their raw tables, and "subgroup" if one is named.
"""

from dataclasses import dataclass

__all__ = ["FIGURES", "TABLES", "Item", "figures_for", "tables_for"]


@dataclass(frozen=True)
class Item:
    name: str
    category: str
    title: str
    caption: str
    needs: tuple[str, ...] = ()
    """Each entry must be among the facts. Words in one entry are alternatives."""
    typeset: bool = False
    """A table that also comes as Markdown and LaTeX."""
    shows_patients: bool = False
    """It has a mark or a row for each patient."""
    drawn_from: str = ""
    """The table behind a figure, where that has another name."""

    @property
    def table(self) -> str:
        return self.drawn_from or self.name


TABLES = (
    Item(
        "baseline",
        "Data",
        "Baseline characteristics",
        "Median (quartiles) of each number, and count (share) of each category, among the rows "
        "in which it was recorded.",
        typeset=True,
    ),
    Item(
        "missing_data",
        "Data",
        "Missing data",
        "Missing cells per feature. They are filled in from each split's training rows alone.",
        typeset=True,
    ),
    Item(
        "summary",
        "Comparison",
        "Every method on the test rows",
        "Test predictions pooled over the splits, with 95% intervals that allow for the chance in "
        "who was tested and who was trained on. "
        "Predictive density is the geometric mean of the probability or density given to the true "
        "outcome: higher is better.",
        typeset=True,
    ),
    Item(
        "differences",
        "Comparison",
        "Paired differences between methods",
        "A method's score less its reference's, on the same patients, with 95% intervals.",
        typeset=True,
    ),
    Item(
        "chance",
        "Comparison",
        "Does anything beat chance?",
        "How many standard errors separate the agreement of predictions and outcomes from none.",
        typeset=True,
    ),
    Item(
        "subgroups",
        "Performance",
        "Results by subgroup",
        "The same test predictions, scored within each subgroup, with 95% intervals.",
        ("subgroup",),
        typeset=True,
    ),
    Item(
        "calibration",
        "Performance",
        "Calibration",
        "Predicted against observed shares, with 95% intervals.",
    ),
    Item(
        "calibration_curve",
        "Performance",
        "Smooth calibration curve",
        "The mean outcome at each prediction, over the range where predictions lie, with 95% "
        "intervals.",
        ("binary survival regression count positive",),
    ),
    Item(
        "sample_size",
        "Data",
        "Are there enough patients?",
        "The patients that each of Riley and colleagues' criteria asks for, given the candidate "
        "parameters and the method's R² on test rows, which for a risk is Cox and Snell's.",
        ("binary survival regression count positive",),
        typeset=True,
    ),
    Item(
        "net_benefit",
        "Performance",
        "Net benefit",
        "Net benefit at each threshold probability, with 95% intervals.",
        ("binary survival",),
    ),
    Item(
        "equation",
        "Model",
        "The equation",
        "Each term's coefficient in the table's own units, and its ratio where the outcome has "
        "one. The 95% intervals allow for the choice of features. A feature with several terms is "
        "best read from its effect plot.",
        ("equation",),
        typeset=True,
    ),
    Item(
        "effects",
        "Model",
        "Each feature's effect",
        "The prediction as one feature varies, with the others at their median or commonest level.",
        ("effects",),
    ),
    Item(
        "feature_gains",
        "Model",
        "What each further feature buys",
        "The test score as the list grows, and each step's gain with a paired 95% interval. Each "
        "split made its own list: agreement is the share whose list so far held the named feature.",
        ("shortlist_steps",),
        typeset=True,
    ),
    Item(
        "incidence",
        "Performance",
        "Incidence by risk group",
        "Observed (Aalen-Johansen) and mean predicted incidence in each group of predicted risk, "
        "with the number of patients still at risk.",
        ("survival",),
    ),
    Item(
        "by_class",
        "Performance",
        "Scores for each class",
        "Each class against the rest, with 95% intervals. A call is the likeliest class.",
        ("multiclass ordinal",),
        typeset=True,
    ),
    Item(
        "confusion",
        "Performance",
        "Calls against the truth",
        "Pooled test predictions by true and called class, and their share of the true class.",
        ("multiclass ordinal",),
        typeset=True,
    ),
    Item(
        "quality_by_cost",
        "Comparison",
        "Quality against cost",
        "Test scores and mean cost at each subset size and each stopping level.",
        ("trace",),
    ),
    Item(
        "densities",
        "Features",
        "Predictive density, projected and refitted",
        "The geometric mean of the density given to the true outcome, with paired 95% intervals. "
        "The largest size is the full model. After Riihimäki and Vehtari's table.",
        ("projection_path", "trace"),
        typeset=True,
    ),
    Item(
        "projection_path",
        "Features",
        "The search path",
        "Each split's subset at each size, its divergence from the full model and its test score.",
        ("projection_path",),
    ),
    Item(
        "excursion",
        "Features",
        "The plain downward excursion",
        "The path of Riihimäki and Vehtari's method as they describe it.",
        ("excursion",),
    ),
    Item(
        "size_choice",
        "Features",
        "Suggested sizes",
        "The subset suggested in each split, with the rule and the reason.",
        ("size_choice",),
    ),
    Item(
        "stability",
        "Features",
        "Stability of the subsets",
        "The share of splits that keep each feature, or a stand-in for it, at each size.",
        ("projection_path",),
    ),
    Item(
        "stand_ins",
        "Features",
        "Stand-ins",
        "Strongly correlated pairs of features in each split's training rows.",
        ("stand_ins",),
    ),
    Item(
        "alternatives",
        "Features",
        "Other ways to choose features, by split",
        "Each approach's subset at each size, and its test score.",
        ("alternatives",),
    ),
    Item(
        "alternatives_summary",
        "Features",
        "Other ways to choose features",
        "The projection's predictive density by subset size, and each other approach's as a "
        "multiple of it, paired by split, with 95% intervals.",
        ("alternatives",),
        typeset=True,
    ),
    Item(
        "deferral",
        "Deferral",
        "Scores after deferral",
        "Every score at every deferral rate, for each method and ranking.",
    ),
    Item(
        "gain_auc_roc",
        "Uncertainty",
        "Gain in AUC-ROC from deferral",
        "Percentage points gained at each deferral rate. After Zhong and Zhang's Table 1.",
        ("binary",),
        typeset=True,
    ),
    Item(
        "gain_average_precision",
        "Uncertainty",
        "Gain in average precision from deferral",
        "Percentage points gained at each deferral rate, with either class as the positive one. "
        "After Zhong and Zhang's Table 2.",
        ("binary",),
        typeset=True,
    ),
    Item(
        "risk_coverage",
        "Comparison",
        "Risk against coverage",
        "The risk among the cases that a method keeps, as it keeps more of them.",
    ),
    Item(
        "feature_profiles",
        "Uncertainty",
        "Uncertainty along single features",
        "The mean and spread of a model trained on one feature, and its training rows.",
        ("feature_profiles",),
        shows_patients=True,
    ),
    Item(
        "selection_frequency",
        "Explanations",
        "How often each feature is used",
        "The share of each method's test predictions that use each feature.",
    ),
    Item(
        "patients",
        "Explanations",
        "Patients",
        "Each tested row's first test prediction by the leading method, the most uncertain first.",
        shows_patients=True,
    ),
    Item(
        "leakage",
        "Explanations",
        "Leakage audit",
        "Scores are AUC-ROC, or R² for regression, with 95% intervals. A method leaks only if its "
        "mask says more about the outcome than the selected values do.",
        ("leakage_scores",),
        typeset=True,
    ),
    Item(
        "training_curves",
        "Diagnostics",
        "Training curves",
        "What each network logged as it trained.",
        ("training_curves",),
    ),
    Item(
        "search_overfit",
        "Diagnostics",
        "How much the search overfits",
        "Log density on the rows that the search saw, and with the search cross-validated.",
        ("search_overfit",),
    ),
    Item(
        "hmc_diagnostics",
        "Diagnostics",
        "HMC diagnostics",
        "Convergence of the chains. Distrust an R-hat above 1.01 or any divergence.",
        ("hmc_diagnostics",),
        typeset=True,
    ),
    Item(
        "hmc_path",
        "Diagnostics",
        "The search path under HMC",
        "The path with divergences averaged over draws of the hyperparameters.",
        ("hmc_path",),
    ),
)

FIGURES = (
    Item(
        "effects",
        "Model",
        "Each feature's effect",
        "The prediction as one feature varies, with the others at their median or commonest "
        "level, and its 95% interval. These are associations: changing a feature need not change "
        "the outcome.",
        ("effects",),
    ),
    Item(
        "feature_gains",
        "Model",
        "What each further feature buys",
        "The score on unseen patients as the list grows, and each step's gain, with 95% "
        "intervals. A gain whose interval crosses zero may be none.",
        ("shortlist_steps",),
    ),
    Item(
        "summary",
        "Comparison",
        "Every method at a glance",
        "Scores on the pooled test rows and features used per case, with 95% intervals.",
    ),
    Item(
        "calibration",
        "Performance",
        "Calibration",
        "What happened against what was predicted, with 95% intervals. A calibrated model lies on "
        "the diagonal.",
    ),
    Item(
        "incidence",
        "Performance",
        "Incidence by risk group",
        "Observed (Aalen-Johansen) against mean predicted incidence, in thirds of the tested "
        "patients by their predicted risk.",
        ("survival",),
    ),
    Item(
        "net_benefit",
        "Performance",
        "Net benefit",
        "True positives per case, less false positives weighed by the odds of the threshold. "
        "A model helps where it lies above both acting on all and acting on none. "
        "The band is the first model's 95% interval.",
        ("binary survival",),
    ),
    Item(
        "quality_by_cost",
        "Comparison",
        "Quality against cost",
        "What each further measurement buys, for the methods that save measurements, with 95% "
        "intervals. A feature costs 1 unless costs were given.",
        ("trace", "ask_in_turn gp_projected"),
    ),
    Item(
        "explanatory_power",
        "Features",
        "Explanatory power and the suggested size",
        "How much of the full model each subset size keeps: the median over splits, and their "
        "range. The bars count the splits that suggest each size.",
        ("projection_path",),
        drawn_from="projection_path",
    ),
    Item(
        "stability",
        "Features",
        "Stability of the subsets",
        "How often each feature is kept at each size. Features in one block are strongly "
        "correlated with its first and stand in for it; the row above them counts any of them.",
        ("projection_path",),
    ),
    Item(
        "projection_path",
        "Features",
        "Divergence and density along the search",
        "Divergence from the full model (median over splits) and test density (geometric mean) "
        "by subset size. Bands span the splits.",
        ("projection_path",),
    ),
    Item(
        "excursion",
        "Features",
        "The downward excursion",
        "Features still in the submodel at each size: grey is kept and white is removed, with "
        "shades between where splits differ. After Riihimäki and Vehtari.",
        ("excursion",),
    ),
    Item(
        "divergence",
        "Features",
        "Divergence along the excursion",
        "Kullback-Leibler divergence from the full model: the median over splits, and their "
        "range. After Riihimäki and Vehtari.",
        ("excursion",),
        drawn_from="excursion",
    ),
    Item(
        "density_by_size",
        "Features",
        "Predictive density along the excursion",
        "The geometric mean of the density given to the true outcome on test rows. The band "
        "spans the splits. After Riihimäki and Vehtari.",
        ("excursion",),
        drawn_from="excursion",
    ),
    Item(
        "alternatives",
        "Features",
        "Other ways to choose features",
        "Test density of each approach's subsets of two features or more, on the same splits.",
        ("alternatives",),
        drawn_from="alternatives_summary",
    ),
    Item(
        "deferral",
        "Deferral",
        "Scores against the deferral rate",
        "The model's scores when an expert answers the first cases of a ranking. The "
        "oracle knows the errors, and the margin needs only the prediction.",
    ),
    Item(
        "deferral_shaped",
        "Uncertainty",
        "Deferral by INVASE with shaping",
        "Its scores when an expert answers the first cases of a ranking. After Zhong and Zhang's "
        "Figure 2.",
        ("invase_shaped",),
        drawn_from="deferral",
    ),
    Item(
        "risk_coverage",
        "Comparison",
        "Risk against coverage",
        "The risk among the cases that a method keeps, when it defers the rest by its own "
        "uncertainty. Lower is better.",
    ),
    Item(
        "feature_profiles",
        "Uncertainty",
        "Uncertainty along single features",
        "μ ± σ of a model trained on one feature alone, over the training rows. After Zhong and "
        "Zhang's Figure 3.",
        ("feature_profiles",),
        shows_patients=True,
    ),
    Item(
        "error_by_variance",
        "Uncertainty",
        "Test error against the predicted variance",
        "Each point is a test prediction. A useful variance has its large errors on the right. "
        "After Zhong and Zhang's Figure 4.",
        ("invase_shaped invase_uncertainty", "binary regression"),
        shows_patients=True,
        drawn_from="predictions",
    ),
    Item(
        "selections",
        "Explanations",
        "Which features each patient's prediction used",
        "The first split's test patients by features, ordered by prediction. Solid stripes mean "
        "that all patients get the same features. Only ask in turn saves measurements: the other "
        "selectors read every feature before they pick.",
        ("selections",),
        shows_patients=True,
        drawn_from="predictions",
    ),
    Item(
        "training_curves",
        "Diagnostics",
        "Training curves",
        "The median over splits of what each network logged, and the quartiles.",
        ("training_curves",),
    ),
    Item(
        "search_overfit",
        "Diagnostics",
        "How much the search overfits",
        "Density on the rows that the search saw, and with the search cross-validated inside the "
        "training rows. The gap is the overfit.",
        ("search_overfit",),
    ),
    Item(
        "hmc_path",
        "Diagnostics",
        "The search path under HMC",
        "Divergence and test density by subset size, averaged over draws of the hyperparameters.",
        ("hmc_path",),
    ),
)


def tables_for(facts: frozenset[str]) -> list[Item]:
    return [item for item in TABLES if _is_served(item, facts)]


def figures_for(facts: frozenset[str]) -> list[Item]:
    return [item for item in FIGURES if _is_served(item, facts)]


def _is_served(item: Item, facts: frozenset[str]) -> bool:
    return all(facts.intersection(need.split()) for need in item.needs)
