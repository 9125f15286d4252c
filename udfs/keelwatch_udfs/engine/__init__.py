"""What an engine is, and the settings, ids, errors and storage that every method builds on."""
