"""Predict for a new table with a saved model."""

from varsure.core.names import counted
from varsure.report.verdicts import is_referral_unadvised, rule_words
from varsure.saved.model import load_model
from varsure.saved.predicting import Predicted, predict_table
from varsure.services.listener import Listener
from varsure.services.predictions_file import check_out, write_predictions
from varsure.services.requests import Predict

__all__ = ["run"]


def run(request: Predict, listener: Listener) -> Predicted:
    if request.out:
        for table in (request.table, *request.join):
            check_out(request.out, table, request.force)
    model = load_model(request.model)
    method = model.checked(request.method)
    predicted = predict_table(model, request.table, method, request, request.horizon, request.join)
    rows = predicted.rows
    if request.out:
        write_predictions(rows, request.out)
    else:
        listener.rows(rows)
    marked = "marked as unsure" if is_referral_unadvised(model, method) else "to refer"
    listener.note(
        *predicted.notes,
        f"Predicted {model.meaning} for {counted(len(rows), 'row')}, with {rows['refer'].sum():,} "
        f"{marked}, by model {model.short_id(method)}. {rule_words(model, method)}",
    )
    listener.warn(predicted.findings)
    return predicted
