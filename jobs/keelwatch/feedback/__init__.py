"""What people tell Keelwatch: maintenance, verdicts and pins."""
