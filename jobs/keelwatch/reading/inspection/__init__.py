"""Looking at a ship's files before they are ingested, and drafting its config."""
