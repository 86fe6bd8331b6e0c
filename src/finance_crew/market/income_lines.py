"""Lines of the income statement, each held against the lines above and below it."""

from collections.abc import Iterator
from decimal import Decimal

from finance_crew.finance.catalogue import METRICS, Tier
from finance_crew.finance.figures import Doubt
from finance_crew.market.readings import NOTHING, Page, Reading, is_round, largest, sums_of, total

OPERATING_INCOME = "OperatingIncomeLoss | ProfitLossFromOperatingActivities"
ALL_COSTS = "CostsAndExpenses"
#: Other ways to reach revenue on the same income statement.
REVENUE_CHECKS = """GrossProfit + CostOfRevenue | GrossProfit + CostOfGoodsAndServicesSold
    | OperatingIncomeLoss + CostsAndExpenses | OperatingIncomeLoss + OperatingExpenses
    | InterestIncomeExpenseNet + NoninterestIncome"""
#: Revenue that is not from contracts with customers, and so lies outside their tag.
OTHER_REVENUE = (
    "OperatingLeaseLeaseIncome | LeaseIncome | OperatingLeasesIncomeStatementLeaseRevenue",
    "PremiumsEarnedNet + NetInvestmentIncome",
    "RevenueNotFromContractWithCustomer",
)
OVERHEADS = """SellingGeneralAndAdministrativeExpense
    | SellingAndMarketingExpense + GeneralAndAdministrativeExpense
    | MarketingExpense + GeneralAndAdministrativeExpense
    | SellingExpense + GeneralAndAdministrativeExpense
    | GeneralAndAdministrativeExpense | OtherSellingGeneralAndAdministrativeExpense
    | SellingAndMarketingExpense | DistributionCosts + AdministrativeExpense
    | SalesAndMarketingExpense + AdministrativeExpense | AdministrativeExpense"""
RESTRUCTURING = """RestructuringSettlementAndImpairmentProvisions | RestructuringCharges
    | RestructuringCostsAndAssetImpairmentCharges | RestructuringCosts"""
IMPAIRMENT = """GoodwillAndIntangibleAssetImpairment | AssetImpairmentCharges
    | ImpairmentOfRealEstate | ImpairmentOfIntangibleAssetsExcludingGoodwill"""
#: Operating costs that may have a line of their own, or may be a note on another line.
OTHER_COSTS = (
    RESTRUCTURING,
    IMPAIRMENT,
    "GoodwillImpairmentLoss",
    "AmortizationOfIntangibleAssets",
    """DepreciationAndAmortization | DepreciationDepletionAndAmortization
    | DepreciationAmortizationAndAccretionNet
    | CostOfGoodsAndServicesSoldDepreciationAndAmortization""",
    """ResearchAndDevelopmentInProcess
    | ResearchAndDevelopmentAssetAcquiredOtherThanThroughBusinessCombinationWrittenOff""",
    "MarketingAndAdvertisingExpense | MarketingExpense | AdvertisingExpense",
)
#: Costs of what is sold that some companies print beside their cost of goods.
DIRECT_COSTS = (
    "DirectCostsOfLeasedAndRentedPropertyOrEquipment",
    "PolicyholderBenefitsAndClaimsIncurredHealthCare | PolicyholderBenefitsAndClaimsIncurredNet",
    "DirectOperatingCosts | OtherCostOfOperatingRevenue",
)
#: Costs that may be direct or not: a company that lists them has no line for gross profit.
COSTS_BY_NATURE = (
    "LaborAndRelatedExpense",
    "OtherCostAndExpenseOperating | OperatingCostsAndExpenses",
    "UtilitiesOperatingExpenseMaintenanceAndOperations | UtilitiesOperatingExpenseOperations",
    "FuelCosts",
)
GAINS = """GainLossOnSaleOfProperties | GainsLossesOnSalesOfInvestmentRealEstate
    | GainLossOnDispositionOfAssets1 | GainLossOnDispositionOfAssets | GainLossOnSaleOfBusiness
    | GainLossOnSaleOfPropertyPlantEquipment | GainLossOnSaleOfOtherAssets"""
EQUITY_INCOME = "IncomeLossFromEquityMethodInvestments"
OTHER_INCOME = "OtherOperatingIncomeExpenseNet | OtherOperatingIncome"
INTEREST_INCOME = """InvestmentIncomeInterest | InvestmentIncomeInterestAndDividend
    | InvestmentIncomeNonoperating | FinanceIncome"""
#: What a statement in one step may put between its costs and pre-tax income.
BESIDE_COSTS = (
    EQUITY_INCOME,
    GAINS,
    "NonoperatingIncomeExpense | OtherNonoperatingIncomeExpense",
    "GainsLossesOnExtinguishmentOfDebt",
)
DISCONTINUED = """IncomeLossFromDiscontinuedOperationsNetOfTax
    | IncomeLossFromDiscontinuedOperationsNetOfTaxAttributableToReportingEntity
    | ProfitLossFromDiscontinuedOperations"""
MINORITY = "NetIncomeLossAttributableToNoncontrollingInterest"

#: A derived operating income may miss pre-tax income by this share, as some lines go untagged.
LEEWAY = Decimal("0.05")

SUMMED_REVENUE = "revenue is the sum of the kinds that are tagged, as no total is"
DERIVED_OPERATING = (
    "no usable operating income is tagged, so it is revenue less the operating costs, "
    "which with the non-operating lines lead to pre-tax income"
)
NEARLY_OPERATING = (
    "no usable operating income is tagged, so it is pre-tax income before the non-operating "
    "lines, which is within 5% of revenue less the operating costs that are tagged"
)


def read_revenue(choices: Tier, page: Page) -> Reading:
    """The revenue that the income statement adds up to. A larger one may be before rebates."""
    readings = list(page.all(choices))
    top = largest(readings).value
    totals = {check.value for check in page.all(REVENUE_CHECKS)}
    # A sliver, such as the interest that a non-bank tags, is no candidate however it adds up.
    sizeable = [reading for reading in readings if reading.value * 3 > top] or readings
    chosen = max(
        sizeable, key=lambda r: (r.value in totals, not _is_prose(r), r.value), default=NOTHING
    )
    if not chosen or chosen.value in totals:
        return chosen
    if "Contract" in chosen.tag:
        chosen = _with_other_revenue(chosen, totals, page)
    least = Decimal("0.75") if "Contract" in chosen.tag else Decimal("0.5")
    if chosen.value < _revenue_implied(page) * least:
        raise Doubt("what is tagged as revenue does not fit the costs and profit, so it is a part")
    return chosen


def read_rent_as_revenue(page: Page) -> Reading:
    """A landlord's rent, where it tags no other revenue and the rent accounts for its profit."""
    rent = page.first(OTHER_REVENUE[0])
    implied = _revenue_implied(page)
    return rent.noted(SUMMED_REVENUE) if 0 < implied * Decimal("0.9") < rent.value else NOTHING


def _is_prose(reading: Reading) -> bool:
    """Whether it is contract revenue as a note rounds it, which can exceed the total."""
    return "Contract" in reading.tag and is_round(reading.value)


def _with_other_revenue(contracts: Reading, totals: set[Decimal], page: Page) -> Reading:
    """Add the rent or premiums that prove to be outside the revenue from contracts."""
    others = page.each(OTHER_REVENUE)
    for more in sums_of(others, 2):
        if (contracts + more).value in totals:
            return (contracts + more).noted(SUMMED_REVENUE)
    # What is larger than the revenue from contracts cannot be among it.
    more = largest(others)
    if more.value > contracts.value * 50:
        return more.noted("revenue leaves out fees of under 2%, which no tagged total includes")
    return (more + contracts).noted(SUMMED_REVENUE) if more.value > contracts.value else contracts


def _revenue_implied(page: Page) -> Decimal:
    """The least revenue that pays for the tagged costs and leaves the profit."""
    costs = page.largest(f"{ALL_COSTS} | OperatingExpenses | NoninterestExpense") or (
        page.line("cost_of_revenue") + page.first(OVERHEADS)
    )
    if not costs:
        return Decimal(0)
    if not (profit := page.first(OPERATING_INCOME)):
        if not (profit := pretax_income(page)):
            return Decimal(0)
        other = page.each(
            [INTEREST_INCOME, "NonoperatingIncomeExpense | OtherNonoperatingIncomeExpense"]
        )
        profit -= total(line for line in other if line.value > 0)
    return (costs + profit).value - _gains(page)


def _gains(page: Page) -> Decimal:
    """Income that is not revenue, but that a company may count as operating."""
    lines = [page.largest(GAINS), *page.each([EQUITY_INCOME, OTHER_INCOME])]
    return total(line for line in lines if line.value > 0).value


def revenue(page: Page) -> Reading:
    """The page's revenue, or nothing if it is missing or in doubt."""
    try:
        readings = (read_revenue(choices, page) for choices in METRICS["revenue"].sec)
        return next(filter(None, readings), NOTHING)
    except Doubt:
        return NOTHING


def read_cost_of_revenue(choices: Tier, page: Page) -> Reading:
    """All direct costs: what gross profit leaves of revenue, or what the other costs leave."""
    cost = page.largest(choices)
    if not cost or not (sales := revenue(page)):
        return cost
    if gross := page.first("GrossProfit"):
        for candidate in page.all(choices):
            if (sales - candidate).equals(gross):
                return candidate
    if not (profit := page.first(OPERATING_INCOME) or _before_interest(page)):
        return cost
    if gross and gross.value > profit.value and cost.value * 2 < (sales - gross).value:
        return (sales - gross).noted("cost of revenue is revenue less gross profit")
    return _with_all_direct_costs(cost, sales, profit, page)


def _with_all_direct_costs(cost: Reading, sales: Reading, profit: Reading, page: Page) -> Reading:
    rest = sales - cost - profit
    if rest.equals(page.first("OperatingExpenses | OperatingExpense")):
        return cost
    rest -= page.largest(OVERHEADS) + page.line("research_development")
    if rest.value * 20 < (sales - cost).value:
        return cost
    others = page.each(OTHER_COSTS)
    for direct in page.each(DIRECT_COSTS):
        if any((rest - direct).equals(more) for more in sums_of(others, 3)):
            return (cost + direct).noted("cost of revenue is the sum of the direct costs")
    unexplained = (rest - total(others)).value
    beside = total(
        line
        for line in page.each(DIRECT_COSTS + COSTS_BY_NATURE)
        if line.value < (rest + page.largest(GAINS)).value
    )
    # The tag for the total is believed further than that for goods and services, often one line.
    limit = cost.value * (2 if cost.tag == "CostOfRevenue" else Decimal(2) / 3)
    if (unexplained > limit and unexplained * 10 > sales.value) or (
        beside.value * 5 > (sales - cost).value and unexplained * 2 > beside.value
    ):
        raise Doubt(
            "what is tagged as cost of revenue does not fit the total of costs: "
            "it leaves out large costs that may be direct"
        )
    return cost


def read_gross_profit(choices: Tier, page: Page) -> Reading:
    """Gross profit as tagged, unless it is a part's: a note may give that of one product."""
    gross, sales = page.largest(choices), revenue(page)
    if not (gross and sales) or (sales - page.line("cost_of_revenue")).equals(gross):
        return gross
    overheads, profit = page.largest(OVERHEADS), page.first(OPERATING_INCOME)
    is_too_small = profit and gross.value * 2 < (profit + overheads).value - page.first(GAINS).value
    if gross.value > sales.value > 0 or (gross.value > 0 and is_too_small):
        raise Doubt("what is tagged as gross profit does not fit revenue and operating income")
    return gross


def read_operating_expenses(choices: Tier, page: Page) -> Reading:
    """Operating expenses as tagged, unless they are one small line of the costs."""
    stated, sales, profit = page.largest(choices), revenue(page), page.first(OPERATING_INCOME)
    costs = (_gross_profit(sales, page) or sales) - profit if sales and profit else NOTHING
    if stated and stated.value * 20 < max(costs.value, Decimal(0)):
        raise Doubt("what is tagged as operating expenses does not fit revenue and profit")
    return stated


def read_interest_expense(choices: Tier, page: Page) -> Reading:
    """Interest expense as tagged, unless more was paid than coupon dates or swaps explain."""
    stated = page.largest(choices)
    if stated and abs(stated.value) * 10 < page.first("InterestPaidNet").value:
        raise Doubt("what is tagged as interest expense does not fit the interest paid")
    return stated


def read_operating_income(choices: Tier, page: Page) -> Reading:
    """Operating income as tagged, unless it is the segments' total before corporate costs.

    That shows twice: it is more than revenue less costs, and more than pre-tax income allows.
    """
    stated = page.largest(choices)
    if not stated or not (sales := revenue(page)):
        return stated
    if costs := page.first(ALL_COSTS):
        ceiling = sales - costs
    elif (gross := _gross_profit(sales, page)) and (overheads := page.first(OVERHEADS)):
        ceiling = gross - overheads
    else:
        return stated
    excess = (stated - ceiling).value
    if excess * 30 <= abs(stated.value) or not (pretax := pretax_income(page)):
        return stated
    holes = [(stated + lines - pretax).value for lines in _non_operating(page)]
    if _gains(page) * 5 < excess * 4 and min(holes) * 2 > excess:
        raise Doubt(
            "what is tagged as operating income does not fit the costs or pre-tax income, "
            "and may be the segments' total before corporate costs"
        )
    return stated


def derive_operating_income(page: Page) -> Reading:
    """Revenue less operating costs, if the non-operating lines lead from it to pre-tax income."""
    if page.first("NoninterestExpense"):  # A lender's interest is an operating cost.
        return NOTHING
    sales, pretax = revenue(page), pretax_income(page)
    if not (sales and pretax) or not (from_above := list(_less_operating_costs(sales, page))):
        return NOTHING
    size = max(abs(pretax.value), abs(sales.value) / 50)
    values = [(above, above.value) for above in from_above]
    near = [
        (above, below)
        for below, target in ((pretax - x, (pretax - x).value) for x in _non_operating(page))
        for above, value in values
        if abs(value - target) <= size * LEEWAY
    ]
    if not near:
        raise Doubt(
            "operating income is not reported, and revenue less the costs that are tagged "
            "does not fit pre-tax income"
        )
    exact = (above.noted(DERIVED_OPERATING) for above, below in near if above.equals(below))
    # Among many sums of costs one is near by chance, so then the plainest way up is believed.
    return next(exact, near[0][1].noted(NEARLY_OPERATING))


def _less_operating_costs(sales: Reading, page: Page) -> Iterator[Reading]:
    """What operating income may be, from the top of the statement down."""
    if costs := page.first(ALL_COSTS):
        left, interest = sales - costs, _interest(page)
        short = pretax_income(page) - left
        # A statement in one step counts interest among its costs, and ends at pre-tax income.
        beside = sums_of(page.each(BESIDE_COSTS), 4)
        if any(abs((short - lines).value) * 5 < interest.value for lines in beside):
            yield left + interest
            return
        yield from (left - more for more in sums_of(page.each([RESTRUCTURING, IMPAIRMENT]), 1))
    elif expenses := page.first("OperatingExpenses"):
        yield sales - expenses
    if gross := _gross_profit(sales, page):
        if expenses := page.first("OperatingExpenses | OperatingExpense"):
            yield gross - expenses
        if overheads := page.largest(OVERHEADS):
            research = list(filter(None, [page.line("research_development")]))
            for more in sums_of(page.each(OTHER_COSTS), 3):
                # R&D may be a line, or a note on the overheads.
                yield from (gross - overheads - line - more for line in (*research, NOTHING))


def _non_operating(page: Page) -> list[Reading]:
    """What may lie between operating and pre-tax income. Tags do not say which hold which."""
    interest, other = _interest(page), page.first("OtherNonoperatingIncomeExpense")
    net = page.first("InterestIncomeExpenseNonoperatingNet | InterestIncomeExpenseNet")
    sums = [other + (net or page.first(INTEREST_INCOME) - interest), other - interest]
    if other and not page.first(ALL_COSTS):
        sums.append(other)
    if whole := page.first("NonoperatingIncomeExpense"):
        sums = [whole, whole + (net or -interest), whole + page.first(INTEREST_INCOME) - interest]
    beside = page.each([EQUITY_INCOME, "GainsLossesOnExtinguishmentOfDebt", GAINS])
    return [lines + more for more in sums_of(beside, 2) for lines in sums]


def _gross_profit(sales: Reading, page: Page) -> Reading:
    cost = page.line("cost_of_revenue")
    return page.first("GrossProfit") or (sales - cost if cost else NOTHING)


def _interest(page: Page) -> Reading:
    return abs(page.line("interest_expense"))


def _before_interest(page: Page) -> Reading:
    pretax = pretax_income(page)
    return pretax and pretax + _interest(page) - page.largest(GAINS)


def pretax_income(page: Page) -> Reading:
    return page.line("pretax_income") or derive_pretax_income(page)


def derive_pretax_income(page: Page) -> Reading:
    """Income from continuing operations, minority interests included, plus its tax."""
    tax = page.line("income_tax")
    profit = page.first(
        "IncomeLossFromContinuingOperationsIncludingPortionAttributableToNoncontrollingInterest"
    )
    if not profit and (
        whole := page.first(f"NetIncomeLoss + {MINORITY} | ProfitLoss | NetIncomeLoss")
    ):
        profit = whole - page.first(DISCONTINUED)
    if not (tax and profit):
        return NOTHING
    derived = profit + tax
    by_region = page.first(
        "IncomeLossFromContinuingOperationsBeforeIncomeTaxesDomestic"
        " + IncomeLossFromContinuingOperationsBeforeIncomeTaxesForeign"
    )
    if by_region and abs((by_region - derived).value) * 20 > abs(derived.value):
        return by_region.noted("pre-tax income is the sum of domestic and foreign")
    return derived.noted("pre-tax income is not tagged, so it is income after tax plus the tax")


def read_net_income(choices: Tier, page: Page) -> Reading:
    """Net income, less minority interests unless EPS shows that they were not deducted."""
    reading = page.largest(choices)
    if not any(sign < 0 for sign, _ in reading.terms):
        return reading
    per_share = page.first("EarningsPerShareBasic")
    shares = page.first("WeightedAverageNumberOfSharesOutstandingBasic")
    if per_share and shares:
        whole = Reading(reading.terms[:1])
        # Half a cent, and half a million shares.
        rounding = shares.value / 200 + abs(per_share.value) * 500_000
        implied = per_share.value * shares.value
        if abs(whole.value - implied) <= rounding < abs(reading.value - implied):
            return whole
    return reading


def read_investment_income(choices: Tier, page: Page) -> Reading:
    """Investment income after its expenses. Some insurers tag the amount before them as net."""
    stated = page.largest(choices)
    expenses = abs(page.first("InvestmentIncomeInvestmentExpense"))
    others = page.all("InterestAndDividendIncomeOperating | InvestmentIncomeNet")
    net = (other for other in others if expenses.value and other.equals(stated - expenses))
    return next(net, stated) if stated else stated


def read_provision(choices: Tier, page: Page) -> Reading:
    """What a bank takes from net interest income, of which a tag may give the loans' part alone."""
    taken = page.first("InterestIncomeExpenseNet - InterestIncomeExpenseAfterProvisionForLoanLoss")
    fitting = (reading for reading in page.all(choices) if reading.equals(taken))
    return next(fitting, taken) if taken else page.largest(choices)


def read_ffo_adjustments(page: Page) -> Reading:
    """Impairments, less gains on property and discontinued operations, from one filing."""
    if not (sales := revenue(page)):
        return NOTHING
    if not (gains := page.line("property_gains")):
        # Gains may have a tag of the company's own, unless the statement adds up without them.
        gains = page.first(OPERATING_INCOME) - (sales - page.first(ALL_COSTS))
        if not (page.first(ALL_COSTS) and abs(gains.value) * 1000 <= sales.value):
            raise Doubt("no gain on property is tagged, and the costs do not rule one out")
    assets = abs(page.line("property_impairment") or page.first("AssetImpairmentCharges"))
    goodwill = abs(page.first("GoodwillImpairmentLoss | GoodwillAndIntangibleAssetImpairment"))
    if assets and assets.tag == "AssetImpairmentCharges" and assets.value >= goodwill.value:
        goodwill = NOTHING  # It may be among them.
    discontinued = _discontinued(page)
    adjustments = assets + goodwill - gains - discontinued
    return adjustments.noted("FFO is of continuing operations" if discontinued.value else None)


def _discontinued(page: Page) -> Reading:
    """What net income has beyond continuing operations. Its tag may omit a loss on disposal."""
    tagged, whole = page.first(DISCONTINUED), page.first("ProfitLoss | NetIncomeLoss")
    if not (tagged and whole and (pretax := page.line("pretax_income"))):
        return tagged
    rest = whole - (pretax - page.line("income_tax"))
    return tagged if rest.equals(tagged) else rest


def read_underwriting_expenses(page: Page) -> Reading:
    """A property and casualty insurer's costs other than claims and interest."""
    claims, premiums = page.line("claims_incurred"), page.line("premiums_earned")
    costs = page.first(f"BenefitsLossesAndExpenses | {ALL_COSTS}")
    if not (claims and premiums and costs):
        return NOTHING
    credited = page.first("InterestCreditedToPolicyholdersAccountBalances")
    if premiums.value * 4 < revenue(page).value * 3 or credited.value * 50 > premiums.value:
        raise Doubt("much of its business is not underwriting, and its costs are not tagged apart")
    rest = costs - claims - _interest(page)
    acquisition = page.first("DeferredPolicyAcquisitionCostAmortizationExpense")
    for other in page.all(f"OtherUnderwritingExpense | OtherCostAndExpenseOperating | {OVERHEADS}"):
        if rest.value * Decimal("0.9") < (acquisition + other).value <= rest.value:
            return acquisition + other
    return rest.noted("underwriting expenses are all costs but claims and interest")
