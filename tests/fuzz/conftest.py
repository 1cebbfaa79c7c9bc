collect_ignore = ["fuzzer"]  # a program of its own, which `test_fuzz.py` runs under limits
