"""The search. It knows cells, terms and trace steps, and nothing about any target language."""
