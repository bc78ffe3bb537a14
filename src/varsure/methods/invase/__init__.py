"""Zhong and Zhang's uncertainty-aware INVASE, and the two variants that it is measured against."""

from functools import partial

from varsure.methods.invase.invase_settings import PaperSettings
from varsure.methods.method import Job, Key, Method

_TASKS = ("binary", "multiclass", "ordinal", "regression")
_PREDICT = "varsure.methods.invase.inference:predict"
_Method = partial(
    Method,
    picks="per_patient",
    tasks=_TASKS,
    predict=_PREDICT,
    gives_variance=True,
    is_last_resort=True,
)
_VARIANTS = (
    _Method(
        "invase",
        "INVASE, vanilla",
        "INVASE (Yoon, Jordon and van der Schaar)",
        in_brief="One neural network picks features for each patient, and another predicts from "
        "those. It needs every feature measured before it picks.",
        rank=42,
        look=("#CC79A7", "-.", "<"),
    ),
    _Method(
        "invase_uncertainty",
        "INVASE, unshaped",
        "uncertainty-aware INVASE without reward shaping",
        in_brief="INVASE that also predicts a variance for each patient, as a sign of doubt. It "
        "needs every feature measured before it picks.",
        rank=41,
        look=("#E69F00", "--", "v"),
    ),
    _Method(
        "invase_shaped",
        "INVASE, shaped",
        "uncertainty-aware INVASE with reward shaping (Zhong and Zhang)",
        in_brief="INVASE with a predicted variance, which also steers the selector's training "
        "(Zhong and Zhang). It needs every feature measured before it picks.",
        rank=40,
        look=("#D55E00", "-", "^"),
        compared_with=("invase_uncertainty",),
    ),
)

JOBS = tuple(
    Job(
        variant.name,
        "varsure.methods.invase.invase_job:run",
        (variant,),
        Key("invase", PaperSettings, "The three variants of Zhong and Zhang."),
        arguments=lambda study, methods: {
            "settings": study.invase.for_variant(methods[0]),
            "method": methods[0],
            "accelerator": study.accelerator,
        },
        tables=lambda *_: ["selections", "training_curves"],
        place=10,
        rule="train_invase",
        environment="torch",
        library=lambda _: "torch",
        mem_mb=2500,
    )
    for variant in _VARIANTS
)
