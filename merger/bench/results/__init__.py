"""The tables, plots and page that are made from a batch's rows."""
