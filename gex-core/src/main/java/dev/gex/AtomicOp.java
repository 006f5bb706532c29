package dev.gex;

/**
 * What an atomic operation does to its word. Answers to {@code GEX_OP_*}. Each {@code FETCH_} form also returns the
 * value from before. The bitwise ones are for integer types alone.
 */
public enum AtomicOp {
    ADD,
    SUB,
    MULT,
    MIN,
    MAX,
    INC,
    DEC,
    AND,
    OR,
    XOR,
    FETCH_ADD,
    FETCH_SUB,
    FETCH_MULT,
    FETCH_MIN,
    FETCH_MAX,
    FETCH_INC,
    FETCH_DEC,
    FETCH_AND,
    FETCH_OR,
    FETCH_XOR,
    /** Writes the operand. */
    SET,
    /** Returns the value. */
    GET,
    /** Writes the operand, and returns the value from before. */
    SWAP,
    /** Writes the second operand if the word equals the first. */
    CAS,
    /** Does {@link #CAS}, and returns the value from before. */
    FETCH_CAS
}
