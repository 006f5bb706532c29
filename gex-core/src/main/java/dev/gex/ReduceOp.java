package dev.gex;

/**
 * The built-in operators of reductions. Corresponds to {@code GEX_OP_*}.
 *
 * <p>Integer arithmetic wraps around. For floating-point types, {@link #MIN} and {@link #MAX} are those of
 * {@link Math}, and the bitwise operators are refused.
 */
public enum ReduceOp {
    ADD,
    MULT,
    MIN,
    MAX,
    AND,
    OR,
    XOR
}
