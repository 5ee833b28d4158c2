"""The methods, as pure functions of model, data and settings."""
