# yaml-language-server: $schema=schemas/watchlists.schema.json
# Run one with `finance-crew report watch --watchlist NAME`. docs/reports.md explains the keys.
# One with a schedule runs from cron after `finance-crew schedule install`.

portfolio:
  companies: portfolio
  # schedule: "30 7 * * 1-5"

chips:
  companies: [NVDA, AMD, Broadcom]
