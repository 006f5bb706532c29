package dev.gex;

/**
 * What an atomic operation does to its word. Corresponds to {@code GEX_OP_*}. Each {@code FETCH_} form also returns the
 * previous value. The bitwise operations are for integer types only.
 */
public enum AtomicOp {
    ADD(false),
    SUB(false),
    MULT(false),
    MIN(false),
    MAX(false),
    INC(false),
    DEC(false),
    AND(false),
    OR(false),
    XOR(false),
    FETCH_ADD(true),
    FETCH_SUB(true),
    FETCH_MULT(true),
    FETCH_MIN(true),
    FETCH_MAX(true),
    FETCH_INC(true),
    FETCH_DEC(true),
    FETCH_AND(true),
    FETCH_OR(true),
    FETCH_XOR(true),
    /** Writes the operand. */
    SET(false),
    /** Returns the value. */
    GET(true),
    /** Writes the operand, and returns the previous value. */
    SWAP(true),
    /** Writes the second operand if the word equals the first. */
    CAS(false),
    /** Does {@link #CAS}, and returns the previous value. */
    FETCH_CAS(true);

    private final boolean fetches;

    AtomicOp(boolean fetches) {
        this.fetches = fetches;
    }

    /** Returns whether the operation returns the word's previous value. */
    public boolean fetches() {
        return fetches;
    }
}
