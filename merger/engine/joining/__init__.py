"""One formula for all the paths of a region."""
