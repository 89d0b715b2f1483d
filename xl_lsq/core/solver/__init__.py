"""Linear least squares, right to at least 12 digits.

The normal equations are harmless when the cross-products are exact. `exact` forms them from whole numbers
and solves in decimal arithmetic. Two faster ways bound their own error, and leave to `exact` what they cannot
vouch for: `paired`, for short tables, and `quick`, for long ones. `regression` chooses.
"""
