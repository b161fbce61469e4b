"""The report: result files, tables, figures and one page that holds them all."""
