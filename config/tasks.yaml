# yaml-language-server: $schema=schemas/tasks.schema.json
# The manager plans first and the summarizer writes last. Every other task runs only if the
# manager chooses it by its description. {question} and {today} are filled in.

plan:
  agent: manager
  description: >
    Today is {today}. Decide which specialists this question needs, and brief each one with the
    companies, measures and periods to look up. Question: {question}
  expected_output: The plan, as JSON.
  human_input: true

financial_research:
  agent: financial_data
  description: >
    Look up financial figures: statements, ratios, prices, competitors, product lines, the user's
    portfolio and stock screens. Question: {question}
  expected_output: >
    A short note to the writer: which ids answer the brief, and what you could not get. The
    figures are saved, so do not repeat them.
  async_execution: true
  human_input: true

web_research:
  agent: web_researcher
  description: >
    Research what figures cannot say, in the news, on websites, in the text of filings and in the
    user's own notes. Question: {question}
  expected_output: >
    A short note to the writer: which ids answer the brief, and what you could not get. The
    passages are saved, so do not repeat them.
  async_execution: true
  human_input: true

write_report:
  agent: summarizer
  description: >
    Answer this question for an investor: {question}
  expected_output: >
    A few short paragraphs, with the direct answer first. No tables and no list of sources, which
    are added for you.
  guardrail: check_claims
  guardrail_max_retries: 2
  human_input: true
