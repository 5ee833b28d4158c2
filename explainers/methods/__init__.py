"""Each module here registers methods: their settings, their result and their function.

The web process imports all of these, so scikit-learn, scipy, shap and numba are imported inside the functions.
"""
