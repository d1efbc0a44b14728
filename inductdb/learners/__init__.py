"""Examples and options in, a model out. No I/O; modules that import numba are loaded only to learn."""
