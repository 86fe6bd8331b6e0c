"""Current assets held against their total, and what long-lived assets cost and lose in a year."""

from decimal import Decimal

from finance_crew.finance.catalogue import Tier
from finance_crew.finance.figures import Doubt
from finance_crew.market.readings import NOTHING, Page, Reading, is_round, largest, sums_of, total

#: Investments that may have a line beside the main one, or whose tag does not say "current".
OTHER_INVESTMENTS = (
    "EquitySecuritiesFvNi",
    "HeldToMaturitySecuritiesCurrent"
    " | DebtSecuritiesHeldToMaturityAmortizedCostAfterAllowanceForCreditLossCurrent",
    "MarketableSecurities | AvailableForSaleSecuritiesDebtSecurities | Investments",
    "TradingSecuritiesCurrent | TradingSecuritiesDebt | TradingSecurities",
)
INVENTORY_PARTS = (
    "InventoryFinishedGoodsNetOfReserves | InventoryFinishedGoods"
    " | InventoryFinishedGoodsAndWorkInProcessNetOfReserves | EnergyRelatedInventory",
    "InventoryWorkInProcessNetOfReserves | InventoryWorkInProcess",
    "InventoryRawMaterialsAndSuppliesNetOfReserves | InventoryRawMaterialsNetOfReserves"
    " | InventoryRawMaterialsAndSupplies | InventoryRawMaterials"
    " | InventoryPartsAndComponentsNetOfReserves",
)
#: The other current assets, any of which may be a line or a note on one.
OTHER_CURRENT = (
    "PrepaidExpenseAndOtherAssetsCurrent",
    "OtherAssetsCurrent",
    "PrepaidExpenseCurrent",
    "RestrictedCashCurrent | RestrictedCashAndCashEquivalentsAtCarryingValue",
    "ContractWithCustomerAssetNetCurrent | CapitalizedContractCostNetCurrent",
    "IncomeTaxesReceivable | PrepaidTaxes",
    "NontradeReceivablesCurrent | OtherReceivablesNetCurrent",
    "AssetsOfDisposalGroupIncludingDiscontinuedOperationCurrent",
)
AMORTIZATION = "AmortizationOfIntangibleAssets | AmortisationExpense"
DEPRECIATION = "Depreciation | DepreciationExpense"
#: Kinds of capital spending, for companies that list them and no total.
CAPEX_KINDS = (
    "PaymentsToAcquireOilAndGasPropertyAndEquipment"
    " | PaymentsToExploreAndDevelopOilAndGasProperties",
    "PaymentsForFlightEquipment",
    "PaymentsForConstructionInProcess",
    "PaymentsToDevelopRealEstateAssets",
    "PaymentsForCapitalImprovements",
    "PaymentsToAcquireMachineryAndEquipment",
    "PaymentsToAcquireOtherPropertyPlantAndEquipment",
    "PaymentsToAcquireOtherProductiveAssets",
)

#: How far a note may round an amount, as in "$1.2 billion".
ROUNDING = 5 * 10**7

DEPRECIATION_ALONE = "D&A is depreciation alone, as no total or amortization is tagged"
SUMMED_DEPRECIATION = "D&A is depreciation plus amortization of intangibles, as no total is tagged"
SUMMED_CAPEX = (
    "capital expenditure is the sum of the kinds that are tagged, and may not be all of them"
)


def read_investments(choices: Tier, page: Page) -> Reading:
    """The short-term investments that make current assets add up, or else the largest that fits."""
    main = page.largest(choices)
    if not (room := _room(page, "accounts_receivable", "inventory")):
        return main
    tagged = {reading.value: reading for reading in page.all(choices) if reading.value}
    candidates = [*tagged.values(), *page.each(OTHER_INVESTMENTS)]
    rests = _rests(room, page)
    for found in (main, *sums_of(candidates, 2)):
        if found.value and _is_among(found, rests):
            return found
    if main.value > room.value:
        raise Doubt("what is tagged as such does not fit in current assets, and may be among cash")
    return main


def has_room_for_investments(page: Page) -> bool:
    """Whether so much of current assets is unexplained that it may hold investments."""
    room = _room(page, "accounts_receivable", "inventory")
    unexplained = (room - total(page.each(OTHER_CURRENT))).value
    return unexplained * 20 > page.line("cash").value > 0


def read_inventory(choices: Tier, page: Page) -> Reading:
    """Inventory as tagged, unless it is below zero or below the part that is held at LIFO."""
    stated = page.largest(choices)
    least = page.first("LIFOInventoryAmount - InventoryLIFOReserve").value
    if stated and stated.value < max(least, Decimal(0)):
        raise Doubt("what is tagged as inventory does not fit its parts")
    return stated


def read_inventory_parts(page: Page) -> Reading:
    """The kinds of inventory that are tagged, if current assets add up with them."""
    parts = total(page.each(INVENTORY_PARTS))
    room = _room(page, "accounts_receivable", "short_term_investments")
    return parts if parts and room and _is_among(parts, _rests(room, page)) else NOTHING


def _room(page: Page, *lines: str) -> Reading:
    """Current assets less cash and some other lines."""
    assets, cash = page.line("current_assets"), page.line("cash")
    return assets - cash - total(map(page.line, lines)) if assets and cash else NOTHING


def _rests(room: Reading, page: Page) -> list[Reading]:
    return [room - others for others in sums_of(page.each(OTHER_CURRENT), 3)]


def _is_among(reading: Reading, rests: list[Reading]) -> bool:
    """Whether a reading is one of the rests, too closely for chance among so many."""
    value = reading.value
    near = (rest for rest in rests if abs(rest.value - value) * 2000 < value)
    return any(rest.equals(reading) for rest in near)


def read_depreciation(choices: Tier, page: Page) -> Reading:
    """D&A as tagged, unless its parts are more than that."""
    stated, amortization = page.largest(choices), page.first(AMORTIZATION)
    depreciation = page.first(DEPRECIATION)
    if not stated:
        return NOTHING
    if amortization.value > stated.value + (ROUNDING if is_round(amortization.value) else 0):
        return (largest([stated, depreciation]) + amortization).noted(SUMMED_DEPRECIATION)
    if abs((depreciation - stated - amortization).value) * 20 < amortization.value:
        return depreciation  # The two tags are swapped.
    # A note often gives the total again under depreciation's tag, so equal amounts show nothing.
    is_same = abs((depreciation - stated).value) * 20 < stated.value
    limit = stated.value * (Decimal("1.1") if amortization else 2)
    if not is_same and (depreciation + amortization).value > limit:
        note = SUMMED_DEPRECIATION if amortization else DEPRECIATION_ALONE
        return (depreciation + amortization).noted(note)
    return stated


def read_depreciation_parts(page: Page) -> Reading:
    """Depreciation and amortization where they are two lines, or two notes."""
    depreciation = page.largest(f"{DEPRECIATION} | OtherDepreciationAndAmortization")
    amortization = page.first(AMORTIZATION)
    # The cash flow statement's line is exact, where a note may be rounded.
    exact = page.first("AdjustmentForAmortization")
    if not amortization or abs((exact - amortization).value) * 20 < amortization.value:
        amortization = exact
    if not (depreciation and amortization):
        return NOTHING
    # What is as large as the two parts together is their total, whatever its tag.
    part = page.first(DEPRECIATION)
    if part and depreciation.value >= (part + amortization).value * Decimal("0.99") > part.value:
        return depreciation
    return (depreciation + amortization).noted(SUMMED_DEPRECIATION)


def read_capex(choices: Tier, page: Page) -> Reading:
    """Capital spending as tagged, with the kinds that are too large to be among it."""
    stated = page.largest(choices)
    kinds = list({kind.value: kind for kind in page.each(CAPEX_KINDS)}.values())
    summed = total(kinds)
    if stated.value * Decimal("1.02") >= summed.value:
        return stated
    if not any(stated.equals(part) for part in sums_of(kinds, 3)):
        summed += stated
    return summed.noted(SUMMED_CAPEX)
