"""A report as a workbook, whose computed figures are live formulas over their inputs."""
