# yaml-language-server: $schema=schemas/reports.schema.json
# The reports of `finance-crew report NAME`. Edit one or add your own: docs/reports.md has the keys.
# A look-up is a tool of agents.yaml with its arguments. {company}, {companies}, {excluded}, {period},
# {since}, {today} and {watchlist} are filled in. An argument with no value is left out.

comps:
  title: "Comparable companies: {companies}"
  description: A table of several companies, or of one and its peers, with medians and quartiles.
  companies: several  # one (the default), several, or any (even none)
  period: TTM         # What {period} is unless --period says. CY2025 is a calendar year.
  asked_by:           # With one of these, a question asks for it. "..." stands for any words.
    - comps for       # By itself, "comps" may be a retailer's comparable sales.
    - comps on
    - comps table
    - comps sheet
    - comps report
    - comps analysis
    - trading comps
    - comp table
    - comp sheet
    - comparables
    - comparable companies
    - comparable company analysis
    - peer table
    - peer group table
  summary: Say which company stands out, for better and for worse, and on which measures.
  sections:
    - title: Size and growth
      brief: Say who grows fastest and slowest, and where the median is.  # For a model.
      lead: [revenue_growth]  # What code leads with, when no model writes.
      lookups:
        - &comps
          tool: comps
          companies: "{companies}"
          exclude: "{excluded}"
          period: "{period}"
          metrics: [revenue, revenue_growth, "cagr(revenue, 3)", ebitda, net_income, eps_growth]
          by_industry:
            bank: [total_assets, revenue, revenue_growth, growth(loans), growth(deposits), eps_growth]
            insurer: [revenue, revenue_growth, premiums_earned, growth(premiums_earned), net_income]
            reit: [revenue, revenue_growth, funds_from_operations, growth(ffo_per_share), real_estate]
    - title: Profitability
      brief: Say who earns the highest and lowest margins and returns, against the median.
      lead: [operating_margin, combined_ratio, ebitda_margin, return_on_equity]
      lookups:
        - <<: *comps
          metrics:
            - gross_margin
            - operating_margin
            - net_margin
            - free_cash_flow_margin
            - return_on_equity
            - return_on_invested_capital
          by_industry:
            bank: [net_interest_margin, efficiency_ratio, return_on_assets, return_on_equity]
            insurer: [combined_ratio, loss_ratio, underwriting_expense_ratio, return_on_equity]
            reit: [ebitda_margin, funds_from_operations / revenue * 100%, ffo_payout_ratio]
    - title: Balance sheet
      brief: Say who carries the most and the least risk in the balance sheet.
      lead: [debt_to_capital, loans_to_deposits]
      lookups:
        - <<: *comps
          metrics: [debt_to_capital, net_debt, net_debt_to_ebitda, interest_coverage, current_ratio]
          by_industry:
            bank: [equity_multiplier, loans_to_deposits, provision_to_loans, loans, deposits]
            insurer: [debt_to_capital, equity, premiums_earned / equity, equity_multiplier]
            reit: [debt_to_capital, net_debt, net_debt_to_ebitda, interest_coverage]
    - title: Valuation
      brief: Say who is priced highest and lowest, against the median. Recommend nothing.
      lead: [price_to_earnings, price_to_ffo]
      optional: true  # The report is complete without it. A look-up can say so too.
      lookups:
        - <<: *comps
          metrics: [market_cap, ev_to_sales, ev_to_ebitda, price_to_earnings, free_cash_flow_yield]
          by_industry:
            bank: [market_cap, price_to_earnings, price_to_book, dividend_yield]
            insurer: [market_cap, price_to_earnings, price_to_book, dividend_yield]
            reit: [market_cap, price_to_ffo, ev_to_ebitda, dividend_yield]

earnings:
  title: "{company}: earnings"
  description: One quarter's results, from the morning of its release, with the outlook and reasons.
  asked_by: [earnings report, earnings review, earnings recap, earnings summary, quarter in review,
             how was ... quarter, how did ... quarter go, how were ... earnings, recap ... earnings,
             recap ... quarter, summarize ... earnings, summarize ... quarter,
             walk me through ... quarter, walk me through ... earnings]
  summary: Say how the quarter went, what drove it, and how the outlook has changed.
  sections:
    - title: Results
      brief: Say how revenue and profit changed on a year ago and on the quarter before.
      lead: [revenue, revenue_growth, eps_diluted]
      lookups:
        - &quarter
          tool: quarter
          companies: "{companies}"
          period: "{period}"
          only_for: [other]
        - <<: *quarter
          only_for: [bank]
          metrics: [revenue, net_interest_income, noninterest_income, provision_for_credit_losses,
                    pretax_income, net_income, eps_diluted]
        - <<: *quarter
          only_for: [insurer]
          metrics: [revenue, premiums_earned, net_investment_income, pretax_income, net_income,
                    eps_diluted]
        - <<: *quarter
          only_for: [reit]
          metrics: [revenue, net_income, eps_diluted, funds_from_operations]
    - title: Against estimates
      optional: true
      lookups:
        - {tool: quarter, companies: "{companies}", period: "{period}", part: estimates}
    - title: Margins
      brief: Say which margins widened or narrowed.
      lead: [operating_margin, efficiency_ratio, combined_ratio]
      optional: true
      lookups:
        - tool: quarter
          companies: "{companies}"
          period: "{period}"
          metrics: [gross_margin, operating_margin, net_margin, effective_tax_rate]
    - title: Adjusted results
      optional: true
      lookups:
        - {tool: quarter, companies: "{companies}", period: "{period}", part: adjusted}
    - title: Segments
      brief: Say which parts of the business drove the change, and which lagged.
      lookups:
        - {tool: quarter, companies: "{companies}", period: "{period}", part: segments}
    - title: Cash
      brief: Say how much cash the quarter brought in, and where it went.
      lead: [free_cash_flow]
      optional: true     # Many releases have no statement of cash flows.
      lookups:
        - <<: *quarter
          metrics: [operating_cash_flow, capex, free_cash_flow, buybacks, dividends_paid, cash]
        - <<: *quarter
          only_for: [bank, insurer]
          metrics: [buybacks, dividends_paid, equity]
        - <<: *quarter
          only_for: [reit]
          metrics: [operating_cash_flow, property_purchases, capex, dividends_paid, cash]
    - title: Trend
      optional: true
      lookups:
        - tool: quarter
          companies: "{companies}"
          period: "{period}"
          part: trend
          metrics: [revenue, operating_margin]
    - title: Outlook
      brief: Say what the company now expects, and how that differs from a quarter earlier.
      lookups:
        - {tool: quarter, companies: "{companies}", period: "{period}", part: outlook}
    - title: Management's reasons
      lookups:
        - {tool: quarter, companies: "{companies}", period: "{period}", part: reasons}

overview:
  title: "{company}: overview"
  description: A first look at a company, from what it does to what its insiders have traded.
  asked_by: [overview, initiation report, primer, tear sheet, deep dive, up to speed, business model,
             what does ... do, how does ... make money, how does ... make its money]
  summary: Say what the company does, how it has done, how sound it is, and what could go wrong.
  sections:
    - title: The business
      brief: Say what the company does and how it makes money.
      lookups:
        - {tool: annual_report, companies: "{companies}", item: business}
    - title: Segments
      brief: Say which parts bring in the revenue and the profit, and which are growing.
      optional: true     # Many companies have one segment.
      lookups:
        - {tool: segments, companies: "{companies}", by: segment}
        - {tool: segments, companies: "{companies}", by: product, only_for: [other]}
    - title: Ten years of results
      brief: Say how revenue, margins and earnings have moved, and where the trend turned.
      lead: [revenue, net_income]
      lookups:
        - &ten_years
          tool: metrics
          companies: "{companies}"
          period: last 10 years
          all_needed: false
          only_for: [other]
          metrics: [revenue, net_income, revenue_growth, gross_margin, operating_margin, eps_diluted]
        - <<: *ten_years
          only_for: [bank]
          metrics: [revenue, net_income, net_interest_income, provision_for_credit_losses,
                    efficiency_ratio, eps_diluted]
        - <<: *ten_years
          only_for: [insurer]
          metrics: [revenue, net_income, premiums_earned, net_investment_income, combined_ratio,
                    eps_diluted]
        - <<: *ten_years
          only_for: [reit]
          metrics: [revenue, net_income, revenue_growth, funds_from_operations, ffo_per_share]
    - title: Returns
      brief: Say what the company earns on its capital, and whether that is rising.
      lookups:
        - &five_years
          tool: metrics
          companies: "{companies}"
          period: last 5 years
          all_needed: false
          metrics: [return_on_equity, return_on_assets]
        - <<: *five_years
          only_for: [other, reit]
          metrics: [return_on_invested_capital, net_margin, asset_turnover]
        - <<: *five_years
          only_for: [bank]
          metrics: [net_interest_margin, book_value_per_share]
        - <<: *five_years
          only_for: [insurer]
          metrics: [book_value_per_share]
    - title: The balance sheet
      brief: Say how the company is funded, and whether it has grown stronger or weaker.
      lookups:
        - <<: *five_years
          only_for: [other]
          metrics: [total_debt, cash_and_investments, net_debt, total_assets, equity,
                    debt_to_equity, interest_coverage, current_ratio]
        - <<: *five_years
          only_for: [reit]
          metrics: [total_debt, net_debt, real_estate, total_assets, equity, net_debt_to_ebitda,
                    interest_coverage]
        - <<: *five_years
          only_for: [bank]
          metrics: [deposits, loans, total_assets, equity, loans_to_deposits, provision_to_loans,
                    equity_multiplier]
        - <<: *five_years
          only_for: [insurer]
          metrics: [equity, total_assets, total_debt, debt_to_capital, equity_multiplier]
    - title: Capital allocation
      brief: Say where the cash has gone, and whether the company earned what it paid out.
      lookups:
        - <<: *five_years
          only_for: [other]
          metrics: [free_cash_flow, operating_cash_flow, capex, acquisition_spending, buybacks,
                    dividends_paid, stock_based_compensation, shares_diluted]
        - <<: *five_years
          only_for: [reit]
          metrics: [dividends_paid, operating_cash_flow, property_purchases, capex,
                    acquisition_spending, buybacks, ffo_payout_ratio, shares_diluted]
        - <<: *five_years
          only_for: [bank, insurer]
          metrics: [dividends_paid, buybacks, net_income, payout_ratio, dividends_per_share,
                    shares_diluted]
    - title: Peers
      brief: Say where the company stands among its peers.
      lead: [revenue_growth, net_margin]
      optional: true
      lookups:
        - {tool: peers, companies: "{companies}"}
    - title: Valuation
      optional: true
      lookups:
        - {tool: valuation, company: "{company}"}
    - title: Risk factors
      brief: Name the few risks that are particular to this company.
      lookups:
        - {tool: annual_report, companies: "{companies}", item: risk_factors}
    - title: Insiders' trades
      brief: Say who bought or sold on the open market. Grants and tax withholding are no signal.
      optional: true
      lookups:
        - {tool: insider_trades, companies: "{companies}"}

changes:
  title: "{company}: what changed in the annual report"
  description: A redline of two 10-Ks' risk factors and business, and the figures that were restated.
  asked_by: [redline, blackline, changed ... risk factors, changes ... risk factors, new risk factors,
             new ... risk factors, risk factors ... change, risk factors ... changed,
             changed ... 10-K, changes ... 10-K, new in ... 10-K, changed ... annual report]
  summary: Say which changes an investor should read first.
  sections:
    - title: Restated figures
      lookups:
        - {tool: filing_changes, companies: "{companies}", period: "{period}", item: statements}
    - title: Risk factors
      brief: Say which risks are new, which are gone, and which rewordings change the meaning.
      lookups:
        - {tool: filing_changes, companies: "{companies}", period: "{period}", item: risk_factors}
    - title: The business
      brief: Say how the company now describes itself differently.
      optional: true
      lookups:
        - {tool: filing_changes, companies: "{companies}", period: "{period}", item: business, top: 5}

watch:
  title: "What is new: {companies}{watchlist}"
  description: New filings, results, insider trades and changes, for the portfolio or some companies.
  companies: any
  asked_by: [watch report, filed anything, new filings, anything new with my, new in my portfolio]
  sections:
    - title: Results
      lookups:
        - &news
          tool: whats_new
          companies: "{companies}"
          watchlist: "{watchlist}"
          since: "{since}"
          part: results
    - title: Filings
      lookups:
        - {<<: *news, part: filings}
    - title: Insiders
      lookups:
        - {<<: *news, part: trades}
    - title: Changes
      lookups:
        - {<<: *news, part: changes}
