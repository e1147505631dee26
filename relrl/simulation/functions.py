"""The numeric functions of the kernel. Their domains were checked by the program that calls them."""

import math

import numpy as np

from relrl.grounding.instructions import FUNCTIONS
from relrl.simulation.jit import kernel

_POW, _EXP, _SQRT, _SIN, _COS, _FLOOR, _CEIL, _ROUND, _SGN, _DIV, _MOD = range(11)
_LN, _TAN, _ASIN, _ACOS, _ATAN, _SINH, _COSH, _TANH, _HYPOT, _LNGAMMA, _GAMMA = range(11, len(FUNCTIONS))


@kernel
def apply_function(function: int, x: float, y: float) -> float:
    if function == _POW:
        return x**y
    if function == _EXP:
        return math.exp(x)
    if function == _SQRT:
        return math.sqrt(x)
    if function == _SIN:
        return math.sin(x)
    if function == _COS:
        return math.cos(x)
    if function == _FLOOR:
        return np.floor(x)
    if function == _CEIL:
        return np.ceil(x)
    if function == _ROUND:
        return np.rint(x)
    if function == _SGN:
        return np.sign(x)
    if function == _DIV:
        return x // y
    if function == _MOD:
        return x % y
    if function == _LN:
        return math.log(x)
    if function == _TAN:
        return math.tan(x)
    if function == _ASIN:
        return math.asin(x)
    if function == _ACOS:
        return math.acos(x)
    if function == _ATAN:
        return math.atan(x)
    if function == _SINH:
        return math.sinh(x)
    if function == _COSH:
        return math.cosh(x)
    if function == _TANH:
        return math.tanh(x)
    if function == _HYPOT:
        return math.hypot(x, y)
    return math.lgamma(x) if function == _LNGAMMA else math.gamma(x)
