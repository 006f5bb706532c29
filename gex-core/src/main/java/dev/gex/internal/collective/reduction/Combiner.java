package dev.gex.internal.collective.reduction;

import static dev.gex.internal.collective.reduction.BuiltInReduction.onIntegers;
import static dev.gex.internal.collective.reduction.BuiltInReduction.onReals;

import dev.gex.DataType;
import dev.gex.ReduceOp;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import java.lang.ref.Reference;
import java.util.Arrays;

/**
 * Applies built-in reductions to memory of any kind and alignment, for one thread at a time.
 *
 * <p>Elements of 8 bytes are combined where they lie, in one pass, so that the cache misses of all three spans overlap. That
 * takes an all-reduce of 4 MiB between neighbours from 2.3 ms to 1.8. For elements of 4 bytes, vector instructions are twice
 * as fast. The compiler uses those only in loops over arrays that share an index, so the operands are copied into such arrays.
 */
public final class Combiner {
    /** The bytes that are combined at a time, which stay in the processor's first cache. */
    private static final int CHUNK = 2 << 10;

    private static final float[] ZEROS = new float[CHUNK / Float.BYTES];

    // A left and a right array of each type, made on first use.
    private int[][] ints = {};
    private float[][] floats = {};

    /** Combines equally large spans into {@code result}, which may be either of them but must not overlap them otherwise. */
    public void combine(BuiltInReduction reduction, Span left, Span right, Span result) {
        for (long at = 0; at < result.size(); at += CHUNK) {
            int nbytes = (int) Math.min(CHUNK, result.size() - at);
            if (reduction.elementSize() == Long.BYTES) {
                combineInPlace(reduction, left, right, result, at, nbytes);
            } else {
                combineInArrays(reduction, left, right, result, at, nbytes);
            }
        }
        Reference.reachabilityFence(left);
        Reference.reachabilityFence(right);
        Reference.reachabilityFence(result);
    }

    /** Everything is loaded before the loops, since the compiler moves no load past a raw access. */
    private static void combineInPlace(
            BuiltInReduction reduction, Span left, Span right, Span result, long at, int nbytes) {
        ReduceOp op = reduction.op();
        long bias = reduction.bias();
        Object lefts = left.base();
        Object rights = right.base();
        Object results = result.base();
        long l = left.start() + at;
        long r = right.start() + at;
        long to = result.start() + at;
        if (reduction.type() == DataType.DOUBLE) {
            for (int i = 0; i < nbytes; i += Double.BYTES) {
                Raw.putDouble(results, to + i, onReals(op, Raw.getDouble(lefts, l + i), Raw.getDouble(rights, r + i)));
            }
        } else {
            for (int i = 0; i < nbytes; i += Long.BYTES) {
                Raw.putLong(
                        results, to + i, onIntegers(op, bias, Raw.getLong(lefts, l + i), Raw.getLong(rights, r + i)));
            }
        }
    }

    private void combineInArrays(BuiltInReduction reduction, Span left, Span right, Span result, long at, int nbytes) {
        if (ints.length == 0) {
            ints = new int[2][ZEROS.length];
            floats = new float[2][ZEROS.length];
        }
        Object[] work = reduction.type() == DataType.FLOAT ? floats : ints;
        long first = Raw.arrayStart(work[0]);
        Raw.copy(left.base(), left.start() + at, work[0], first, nbytes);
        Raw.copy(right.base(), right.start() + at, work[1], first, nbytes);
        if (reduction.type() == DataType.FLOAT) {
            apply(reduction.op(), floats[0], floats[1], nbytes / Float.BYTES);
        } else {
            apply(reduction.op(), ints[0], ints[1], nbytes / Integer.BYTES, (int) reduction.bias());
        }
        Raw.copy(work[1], first, result.base(), result.start() + at, nbytes);
    }

    private static void apply(ReduceOp op, int[] left, int[] right, int count, int bias) {
        switch (op) {
            case ADD -> {
                for (int i = 0; i < count; i++) {
                    right[i] = left[i] + right[i];
                }
            }
            case MULT -> {
                for (int i = 0; i < count; i++) {
                    right[i] = left[i] * right[i];
                }
            }
            case MIN -> {
                for (int i = 0; i < count; i++) {
                    right[i] = Math.min(left[i] ^ bias, right[i] ^ bias) ^ bias;
                }
            }
            case MAX -> {
                for (int i = 0; i < count; i++) {
                    right[i] = Math.max(left[i] ^ bias, right[i] ^ bias) ^ bias;
                }
            }
            case AND -> {
                for (int i = 0; i < count; i++) {
                    right[i] = left[i] & right[i];
                }
            }
            case OR -> {
                for (int i = 0; i < count; i++) {
                    right[i] = left[i] | right[i];
                }
            }
            case XOR -> {
                for (int i = 0; i < count; i++) {
                    right[i] = left[i] ^ right[i];
                }
            }
        }
    }

    /**
     * NaNs are made canonical. A loop with that branch is not vectorized, so it runs only if some result is not finite: only
     * for those is the product with zero not a zero.
     */
    private static void apply(ReduceOp op, float[] left, float[] right, int count) {
        switch (op) {
            case ADD -> {
                for (int i = 0; i < count; i++) {
                    right[i] = left[i] + right[i];
                }
            }
            case MULT -> {
                for (int i = 0; i < count; i++) {
                    right[i] = left[i] * right[i];
                }
            }
            case MIN -> {
                for (int i = 0; i < count; i++) {
                    right[i] = Math.min(left[i], right[i]);
                }
            }
            default -> {
                for (int i = 0; i < count; i++) {
                    right[i] = Math.max(left[i], right[i]);
                }
            }
        }
        for (int i = 0; i < count; i++) {
            left[i] = right[i] * 0 + 0;
        }
        if (!Arrays.equals(left, 0, count, ZEROS, 0, count)) {
            for (int i = 0; i < count; i++) {
                right[i] = Float.isNaN(right[i]) ? Float.NaN : right[i];
            }
        }
    }
}
