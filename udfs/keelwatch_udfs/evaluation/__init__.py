"""Judging alerts against known faults."""
