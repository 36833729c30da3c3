"""The equations in plain float64 NumPy, against which the kernels are tested."""
