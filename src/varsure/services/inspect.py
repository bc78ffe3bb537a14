"""Say how a table is read, without fitting anything."""

import json

from varsure.services.listener import Listener
from varsure.services.requests import Inspect
from varsure.tables.loading import load_dataset
from varsure.tables.summary import Inspection

__all__ = ["run"]


def run(request: Inspect, listener: Listener) -> Inspection:
    found = Inspection(load_dataset(request.table, request, request.test, join=request.join))
    listener.answer(json.dumps(found.to_json(), indent=2) if request.as_json else repr(found))
    listener.warn(found.findings)
    return found
