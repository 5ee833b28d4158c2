"""From a zip of pictures to a dataset and a model that takes them."""
