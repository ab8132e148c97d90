"""`merger queries`: covers the paths of Python code with a few of the rows that a table holds."""
