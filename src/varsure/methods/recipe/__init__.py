"""Our own instance-wise recipe, and its way of asking for one feature at a time."""

from functools import partial

from varsure.methods.method import Job, Key, Method
from varsure.methods.recipe.recipe_settings import RecipeSettings

_Method = partial(
    Method,
    predict="varsure.methods.recipe.inference:predict",
    compared_with=("gp_full",),
    tasks=("binary", "multiclass", "ordinal", "regression", "survival"),
)

_TABLES = ("selections", "training_curves")
JOBS = (
    Job(
        "recipe",
        "varsure.methods.recipe.recipe_job:run",
        (
            _Method(
                "varsure",
                "Masked ensemble",
                "an instance-wise selector with a predictor trained under random masks",
                in_brief="Neural networks that can predict from any subset of the features, with a "
                "selector that picks a few for each patient. The picks explain a "
                "prediction, but are made after the features are measured.",
                rank=20,
                look=("#0072B2", "-", "o"),
                picks="per_patient",
                before_picking="needs every feature measured that passed its screening",
            ),
            _Method(
                "ask_in_turn",
                "Ask in turn",
                "a model that requests one feature at a time and stops when it is sure enough",
                in_brief="Neural networks that request one feature at a time, and stop when more "
                "would add little. It saves measurements, but needs the software at the "
                "bedside.",
                rank=21,
                look=("#56B4E9", "-", "s"),
                picks="in_turn",
            ),
        ),
        Key("recipe", RecipeSettings, "`varsure` and `ask_in_turn`."),
        arguments=lambda study, methods: {
            "settings": study.recipe,
            "methods": methods,
            "accelerator": study.accelerator,
        },
        tables=lambda _, methods: [*_TABLES, "trace"] if "ask_in_turn" in methods else [*_TABLES],
        place=20,
        rule="train_recipe",
        environment="torch",
        library=lambda _: "torch",
        priority=1,
    ),
)
