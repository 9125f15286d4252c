"""What is pending, worked out from ledgers and settings. Nothing here reads or writes."""
