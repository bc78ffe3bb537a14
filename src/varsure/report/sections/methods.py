"""What was done, in words that an author can keep."""

from importlib.metadata import version
from itertools import chain, starmap

from varsure.report.document import Blocks, Facts, Folded
from varsure.report.exhibits import Section
from varsure.report.procedure import patients, testing
from varsure.report.procedure.asked import Sentences
from varsure.report.procedure.references import references_in
from varsure.report.results import Results


def described(results: Results) -> dict[str, list[str]]:
    """The paragraphs under each heading that applies."""
    passages: dict[str, list[Sentences]] = {}
    if dataset := results.dataset:
        passages["Outcome and predictors"] = [patients.outcome_and_predictors(results, dataset)]
        if results.is_study:
            from varsure.report.procedure.development import development  # It loads the fits' code.

            passages |= development(results, dataset)
        else:
            passages["The model"] = [patients.given_model(results, dataset)]
        passages["Validation"] = [testing.validation(results, dataset)]
        passages["Measures of performance"] = testing.measures(results)
        passages["Threshold and referral"] = [
            () if results.ranks_only else testing.decisions(results)
        ]
    passages["Sites"] = [testing.sites(results)] if "sites" in results.tables else []
    passages["Sample size"] = [testing.sample_size(results)]
    seed = f", with the seed {results.asked.seed}" if results.is_study else ""
    passages["Software"] = [[f"The analysis used varsure {version('varsure')}{seed}."]]
    texts = {
        heading: [text for sentences in paragraphs if (text := " ".join(filter(None, sentences)))]
        for heading, paragraphs in passages.items()
    }
    return {heading: paragraphs for heading, paragraphs in texts.items() if paragraphs}


def _blocks(results: Results) -> Blocks:
    texts = described(results)
    if references := references_in(" ".join(chain(*texts.values()))):
        texts["References"] = references
    yield from starmap(Folded, texts.items())
    yield Facts(results.provenance) if results.provenance else None


SECTION = Section("Methods", 90, _blocks)
