"""Monitor: each engine's pending days, trained and scored in time order, into models and gold."""
