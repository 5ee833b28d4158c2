"""The process that opens a model file.

It runs under the libraries that saved the model, so this package works from Python 3.8 up, needs only numpy and
pandas, and imports its own modules by relative name.
"""
