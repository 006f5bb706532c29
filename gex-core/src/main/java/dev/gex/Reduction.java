package dev.gex;

import dev.gex.internal.collective.reduction.BuiltInReduction;
import dev.gex.internal.collective.reduction.UserReduction;

/** A type of element and an associative operator on it, for {@link Collectives}. Immutable, and tied to no client. */
public sealed interface Reduction permits BuiltInReduction, UserReduction {
    /**
     * Returns a built-in operator on a built-in type.
     *
     * @throws IllegalArgumentException if the operator is bitwise and the type is not an integer
     */
    static Reduction of(DataType type, ReduceOp op) {
        return BuiltInReduction.of(type, op);
    }

    /**
     * Makes a reduction with your own operator. Answers to {@code GEX_DT_USER} with {@code GEX_OP_USER} or
     * {@code GEX_OP_USER_NC}.
     *
     * @param elementSize the bytes in one element, at least 1
     * @param commutative whether operands may change places; if not, they are combined in the order of their ranks
     */
    static Reduction of(int elementSize, boolean commutative, Operator operator) {
        return new UserReduction(elementSize, commutative, operator);
    }

    /** Returns the bytes in one element. */
    int elementSize();

    /** Says whether operands may change places. */
    boolean isCommutative();

    /** Returns the function that combines elements. */
    Operator operator();

    /** An associative function on elements. Answers to {@code gex_Coll_ReduceFn_t}. */
    @FunctionalInterface
    interface Operator {
        /**
         * Replaces each element of {@code right} with the result of the matching element of {@code left} and itself.
         * The two have the same size, which is some whole number of elements, and are valid only during the call.
         * {@code left} must not be written to.
         *
         * <p>It runs under the rules for a {@link Handler}: no sending, polling or waiting, and an exception fails the
         * job.
         */
        void combine(Memory left, Memory right);
    }
}
