"""merger against libFuzzer on libraries with a harness: `python -m benchmarks.fuzzing`."""
