"""merger beside CrossHair and Hypothesis, on installed Python packages and on published bugs."""
