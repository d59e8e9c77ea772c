"""Pictures of models, which need matplotlib."""
