"""`PolicyAgent`: its network, the kernels that run and differentiate it, and its training."""
