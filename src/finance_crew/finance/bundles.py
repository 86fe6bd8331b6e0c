"""Sets of metrics that answer a broad question, by the word that people use for it."""

from finance_crew.finance.catalogue import METRICS, STATEMENTS

OVERVIEW = (
    "revenue revenue_growth operating_margin net_margin free_cash_flow debt_to_equity "
    "debt_to_assets current_ratio cash_and_investments"
).split()
HOLDINGS = "revenue_growth operating_margin net_margin debt_to_equity".split()
MARGINS = "gross_margin operating_margin net_margin".split()
RETURNS = "return_on_equity return_on_assets return_on_invested_capital".split()
LIQUIDITY = "current_ratio quick_ratio cash_and_investments working_capital".split()
LEVERAGE = "total_debt debt_to_equity debt_to_assets net_debt_to_ebitda interest_coverage".split()
EFFICIENCY = (
    "asset_turnover inventory_turnover days_sales_outstanding cash_conversion_cycle".split()
)
VALUATION = "market_cap price_to_earnings price_to_sales ev_to_ebitda free_cash_flow_yield".split()
GROWTH = "revenue_growth operating_income_growth net_income_growth eps_growth".split()
RATIOS = [*MARGINS, *RETURNS[:2], *LIQUIDITY[:2], "debt_to_equity", "asset_turnover"]

#: The lines of each statement that FMP and the SEC both have.
LINES = {
    statement: [m.name for m in METRICS.values() if m.section == statement and m.fmp]
    for statement in STATEMENTS
}
