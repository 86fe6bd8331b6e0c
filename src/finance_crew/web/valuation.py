"""A company's valuation, computed again as its assumptions are typed, and its saved cases."""

from dataclasses import replace
from typing import Any
from urllib.parse import quote

from starlette.responses import Response

from finance_crew.errors import UsageError
from finance_crew.reports.export import save_valuation
from finance_crew.reports.valuation import valuation_content
from finance_crew.valuation.assumptions import BASE, DEFINITIONS, Overrides, read_overrides
from finance_crew.valuation.multiples import MULTIPLES
from finance_crew.valuation.result import Valuation
from finance_crew.valuation.saved_cases import SavedCases, as_typed
from finance_crew.valuation.valuer import Valuer
from finance_crew.web.companies import CompanyView
from finance_crew.web.source import traced
from finance_crew.web.visit import Visit, address, get, post, redirect


class ValuationForm:
    """The case that an address names, with whatever has been typed over it."""

    def __init__(self, visit: Visit) -> None:
        self.view = CompanyView.named(visit)
        self.saved = SavedCases(visit.workspace.settings.config, self.view.company)
        self.case = visit.text("case") or BASE
        self.typed = as_typed(self.saved.overrides(self.case))
        if visit.text("edited"):
            self.typed = {name: visit.text(name) for name in DEFINITIONS if visit.text(name)}
        self.valuer = Valuer(self.view.market, self.view.company)
        self.url = f"{self.view.url}/valuation"

    @property
    def overrides(self) -> Overrides:
        return read_overrides(self.typed)

    @property
    def is_saved(self) -> bool:
        return self.overrides == self.saved.overrides(self.case)

    def value(self) -> Valuation:
        """The other cases start from the base, so only the base is shown beside them."""
        return self.valuer.value(self.overrides, self.saved.others if self.case == BASE else {})


def show(visit: Visit) -> Response:
    if not visit.is_partial:
        return CompanyView.named(visit).page(visit, "valuation")
    form = ValuationForm(visit)
    result = _result(form)
    if visit.part == "worth":
        return visit.page("valuation_result.html", 400 if result["problem"] else 200, **result)
    sheet = (result["valuation"] or form.valuer.value()).sheet
    method = sheet.method
    main = [*method.drivers, method.rate, "terminal_growth", "price"]
    used = {*method.uses({}), *form.typed, "exchange_rate", "shares_per_adr"}
    groups = {
        "More assumptions": [n for n in DEFINITIONS if n in used and n not in (*main, *MULTIPLES)],
        "Value at a multiple": list(MULTIPLES),
    }
    return visit.page("valuation.html", main=main, groups=groups, DEFINITIONS=DEFINITIONS, **result)


def _result(form: ValuationForm) -> dict[str, Any]:
    try:
        valuation = form.value()
    except UsageError as error:
        return {"form": form, "valuation": None, "problem": str(error)}
    content = valuation_content(valuation)
    # The assumptions stand beside the result already, so their own table goes last.
    figures = traced(replace(content, tables=[*content.tables[1:], *content.tables[:1]]))
    return {"form": form, "valuation": valuation, "figures": figures, "problem": None}


def save(visit: Visit) -> Response:
    visit.workspace.own_folder("config")
    form, name = ValuationForm(visit), " ".join(visit.text("name").lower().split())
    form.saved.save(name, form.overrides)
    return visit.go(address(form.url, case=name))


def remove(visit: Visit) -> Response:
    form = ValuationForm(visit)
    form.saved.remove(form.case)
    return redirect(form.url)


def export(visit: Visit) -> Response:
    form = ValuationForm(visit)
    return visit.download(
        f"{quote(form.view.id, safe='')}-valuation",
        lambda path: save_valuation(path, form.value(), visit.workspace.banner),
    )


ROUTES = [
    get("/companies/{company}/valuation", show),
    get("/companies/{company}/valuation.{extension}", export),
    post("/companies/{company}/valuation", save),
    post("/companies/{company}/valuation/remove", remove),
]
