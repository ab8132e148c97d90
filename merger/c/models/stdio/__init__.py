"""The summaries of stdio, and the formats, symbolic text and sources that they are made of."""
