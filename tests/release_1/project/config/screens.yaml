# yaml-language-server: $schema=schemas/screens.schema.json
# Run one with `finance-crew screen NAME`. docs/screens.md explains every key.
# A screen with a schedule runs from cron after `finance-crew schedule install`.

consumer-growth:
  description: Small consumer companies whose sales are growing fast.
  sector: consumer
  where: market_cap < $5B and revenue_growth > 20%
  columns: [revenue, operating_margin]
  sort: revenue_growth
  schedule: "0 7 * * 1-5"

quality:
  description: High returns on capital, earned in cash and with little debt.
  where:
    - return_on_invested_capital > 15%
    - free_cash_flow_margin > 10%
    - net_debt_to_ebitda < 1.5
    - revenue_growth > 5%
  sort: return_on_invested_capital
  limit: 50

covered-dividends:
  description: Dividends that take under 60% of earnings and are paid out of free cash flow.
  where:
    - payout_ratio > 0 and payout_ratio < 60%
    - free_cash_flow > dividends_paid
    - debt_to_ebitda < 2.5
  sort: free_cash_flow_margin
  limit: 50

cash-burn:
  description: Companies with less than two years of cash at last year's rate of spending.
  where:
    - free_cash_flow < 0
    - cash_and_investments < -2 * free_cash_flow
    - operating_margin < 0
  columns: [revenue_growth]
  sort: operating_margin asc
  limit: 50
