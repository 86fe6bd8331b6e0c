"""Everything that a run depends on, tried one thing at a time."""

from collections.abc import Iterator

from finance_crew.doctor import environment, services, stores
from finance_crew.doctor.checks import Check, guarded


def examine(model: str | None, offline: bool) -> Iterator[Check]:
    """Each check as it finishes. One that fails hides no other."""
    yield from guarded(".env", environment.check_file)  # Before it is loaded into the environment.
    loaded = environment.load_settings(offline)
    settings = loaded.settings
    yield from guarded("settings", environment.check_settings, loaded)

    from finance_crew.doctor import team  # CrewAI takes seconds to import.

    yield from guarded("crew", team.check_crew, settings)
    yield from guarded("options", team.check_options, settings)
    yield from guarded("screens", team.check_screens, settings)
    yield from guarded("knowledge", stores.check_knowledge, settings)
    # With its address set aside, a service's key would go to the default one.
    yield from guarded("model", team.check_models, loaded.asking("OPENAI_"), model)
    yield from guarded("FMP", services.check_fmp, loaded.asking("FMP_"))
    yield from guarded("SEC", services.check_sec, loaded.asking("SEC_"))
    yield from guarded("home", stores.check_home, settings)
    yield from guarded("stores", stores.check_stores, settings)
    yield from guarded("embeddings", stores.check_embeddings)
