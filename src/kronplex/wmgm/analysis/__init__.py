"""What a scientist does with a fitted generator or cascade."""
