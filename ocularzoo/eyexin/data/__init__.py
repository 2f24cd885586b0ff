"""Questions about photographs: their files, and the converters that make them."""
