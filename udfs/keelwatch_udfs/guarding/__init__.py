"""Guards: what can be said of a running engine from its first hour, with no model."""
