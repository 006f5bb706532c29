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
     * Makes a reduction with your own operator. Corresponds to {@code GEX_DT_USER} with {@code GEX_OP_USER} or
     * {@code GEX_OP_USER_NC}.
     *
     * @param elementSize the size of one element in bytes, at least 1
     * @param commutative whether operands may be swapped; if not, they are combined in the order of their ranks
     */
    static Reduction of(int elementSize, boolean commutative, Operator operator) {
        return new UserReduction(elementSize, commutative, operator);
    }

    /** Returns the size of one element in bytes. */
    int elementSize();

    /** Returns whether the operator is commutative, so that operands may be swapped. */
    boolean isCommutative();

    /** Returns the function that combines elements. */
    Operator operator();

    /** An associative function on elements. Corresponds to {@code gex_Coll_ReduceFn_t}. */
    @FunctionalInterface
    interface Operator {
        /**
         * Computes {@code right[i] = left[i] op right[i]} for each element. The two arguments have the same size, which
         * is some whole number of elements, and are valid only during the call. {@code left} must not be written to.
         *
         * <p>It runs under the rules for a {@link Handler}: no sending, polling or waiting, and an exception fails the
         * job.
         */
        void combine(Memory left, Memory right);
    }
}
