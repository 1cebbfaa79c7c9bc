"""One module a feature, named as on the command line.

A fresh process imports the module that holds its job, so each imports peers and Django only inside functions.
"""
