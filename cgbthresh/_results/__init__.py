"""What is behind Classes: storage, names, decision rules and plots."""
