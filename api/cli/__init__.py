"""The `mastaba` command."""
