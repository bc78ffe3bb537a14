"""Riihimäki and Vehtari's Gaussian process, projected onto ever fewer features."""

from functools import partial

from varsure.methods.gp.gp_settings import AlternativesSettings, HmcSettings, ProjectionSettings
from varsure.methods.method import Job, Key, Method

_Method = partial(Method, tasks=("binary", "regression"))
_Job = partial(
    Job,
    environment="gpflow",
    library=lambda study: "GPflow" if study.gp.needs_gpflow else None,
    place=30,
    minutes=240,
)
_ALTERNATIVES = "Also compare projection with other ways to select."

JOBS = (
    _Job(
        "gp",
        "varsure.methods.gp.gp_job:run",
        (
            _Method(
                "gp_full",
                "GP, all features",
                "a Gaussian process on all features",
                in_brief="A Gaussian process, which is a smooth regression that allows curves and "
                "interactions. It uses every feature, and is the model that the projected "
                "one imitates.",
                rank=32,
                look=("#000000", ":", "P"),
            ),
            _Method(
                "gp_projected",
                "GP, projected",
                "a Gaussian process projected onto a subset of the features by Kullback-Leibler "
                "divergence (Riihimäki and Vehtari)",
                in_brief="A Gaussian process cut down to one list of features, and tuned to "
                "imitate the one on all of them. It allows curves and interactions, but "
                "gives no equation.",
                rank=30,
                look=("#009E73", "-", "D"),
                picks="one_list",
                predict="varsure.methods.gp.inference:predict",
                compared_with=("gp_full", "gp_refit"),
            ),
            _Method(
                "gp_refit",
                "GP, refitted",
                "a Gaussian process refitted on the projection's subset",
                in_brief="A Gaussian process fitted afresh on the projected one's features. It is "
                "there to show whether projecting beats refitting.",
                rank=31,
                look=("#882255", "-.", "X"),
            ),
        ),
        Key("gp", ProjectionSettings, "The Gaussian process and its projection."),
        arguments=lambda study, _: {"settings": study.gp},
        tables=lambda study, _: [
            *("projection_path", "size_choice", "stand_ins", "trace"),
            *(["excursion"] if study.gp.slides else []),
            *(["search_overfit"] if study.gp.validate_search else []),
        ],
        rule="fit_gp",
        minutes=120,
        priority=2,
    ),
    _Job(
        "hmc",
        "varsure.methods.gp.hmc.hmc_job:run",
        key=Key("hmc", HmcSettings, "Also sample the Gaussian process's hyperparameters."),
        arguments=lambda study, _: {"gp": study.gp, "settings": study.hmc},
        tables=lambda *_: ["hmc_diagnostics", "hmc_path"],
        rule="sample_gp",
        library=lambda _: "GPflow",
        extends="gp_full",
    ),
    _Job(
        "alternatives",
        "varsure.methods.gp.alternatives.alternatives_job:run",
        key=Key("alternatives", AlternativesSettings, _ALTERNATIVES),
        arguments=lambda study, _: {"gp": study.gp, "settings": study.alternatives},
        tables=lambda *_: ["alternatives"],
        rule="compare_selections",
        extends="gp_full",
    ),
)
