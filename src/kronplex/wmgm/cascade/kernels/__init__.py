"""The compiled loops of the cascade."""
