"""The general path of the element-wise functions, and a route for each foreign array."""
