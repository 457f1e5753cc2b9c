"""What the columns of a table mean, whether it comes from a file or is a DataFrame.

`roles.find_columns` applies the rules, and `edges.find_edges` gives the rows that they lead to.
"""
