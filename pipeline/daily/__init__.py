"""One call in a Daily room. Its audio passes through Daily's servers."""
