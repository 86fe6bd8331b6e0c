"""Values every company of ../shared/data/sec on the defaults, and sets each against its float."""

import statistics
import time
from collections import Counter

from shared_data import SHARED, imported_home

from finance_crew.errors import Unavailable
from finance_crew.market.market import Market
from finance_crew.settings import Settings
from finance_crew.valuation.valuer import Valuer

#: Words of a gap's reason, and what to call it.
REASONS = {
    "yield is for dollars": "not in dollars",
    "REIT": "a REIT",
    "its history gives": "losses",
    "leave shareholders": "little or nothing left for shareholders",
    "debt (0": "no debt reported",
    "Set shares": "no share count",
}


def main() -> None:
    files = (SHARED / "sec").glob("companyfacts/CIK*")
    ciks = sorted(int(file.name[3:13]) for file in files)
    valued, declined, ratios = 0, Counter[str](), {}
    with imported_home() as home:
        market = Market(Settings(home=home, config=home, offline=True))
        start = time.process_time()
        for cik in ciks:
            company = market.companies.resolve(str(cik))
            valuation = Valuer(market, company).value()
            if not valuation.value_per_share:
                said = " ".join(gap.reason for gap in valuation.gaps if not gap.incidental)
                assert said, f"{company} has neither a value nor a reason"
                declined[
                    next((name for words, name in REASONS.items() if words in said), said)
                ] += 1
                continue
            valued += 1
            try:
                held = market.financials(company).figure(
                    "public_float", valuation.sheet.defaults.year
                )
            except Unavailable:
                continue
            ratios[company.id] = float(valuation.sheet.cells["equity_value"].value / held.value)
        seconds = time.process_time() - start
    ranked = sorted(ratios.items(), key=lambda item: item[1])
    print(f"{valued} of {len(ciks)} valued, in {seconds / len(ciks):.2f} s of CPU each")
    print("Declined:", dict(declined.most_common()))
    quartiles = ", ".join(f"{q:.2f}" for q in statistics.quantiles(ratios.values()))
    print(f"Equity over float, for {len(ratios)}: quartiles {quartiles}")
    print("Within a factor of 3:", sum(1 / 3 <= ratio <= 3 for ratio in ratios.values()))
    for name, ends in (("Lowest", ranked[:5]), ("Highest", ranked[-5:])):
        print(f"{name}:", ", ".join(f"{id} {ratio:.2f}" for id, ratio in ends))


if __name__ == "__main__":
    main()
