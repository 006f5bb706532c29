package dev.gex.internal.collective.reduction;

import dev.gex.DataType;
import dev.gex.Memory;
import dev.gex.ReduceOp;
import dev.gex.Reduction;
import dev.gex.internal.memory.Span;

/**
 * A built-in operator on a built-in type. Every NaN that it makes is the canonical one: which operand's NaN the hardware
 * keeps depends on how the code was compiled, and that may differ between ranks.
 */
@SuppressWarnings("EnumOrdinal") // Ranks of different versions refuse to start together.
public final class BuiltInReduction implements Reduction, Reduction.Operator {
    private static final int OPS = ReduceOp.values().length;
    private static final BuiltInReduction[] ALL = new BuiltInReduction[DataType.values().length * OPS];

    static {
        for (int index = 0; index < ALL.length; index++) {
            ALL[index] = new BuiltInReduction(DataType.values()[index / OPS], ReduceOp.values()[index % OPS]);
        }
    }

    private final DataType type;
    private final ReduceOp op;

    private BuiltInReduction(DataType type, ReduceOp op) {
        this.type = type;
        this.op = op;
    }

    public static BuiltInReduction of(DataType type, ReduceOp op) {
        if ((type == DataType.FLOAT || type == DataType.DOUBLE)
                && (op == ReduceOp.AND || op == ReduceOp.OR || op == ReduceOp.XOR)) {
            throw new IllegalArgumentException("a reduction with %s needs an integer type, not %s".formatted(op, type));
        }
        return ALL[type.ordinal() * OPS + op.ordinal()];
    }

    /** Returns the reduction whose {@link #index} this is. */
    public static BuiltInReduction at(int index) {
        return ALL[index];
    }

    public DataType type() {
        return type;
    }

    ReduceOp op() {
        return op;
    }

    public int index() {
        return type.ordinal() * OPS + op.ordinal();
    }

    @Override
    public int elementSize() {
        return type.size();
    }

    @Override
    public boolean isCommutative() {
        return true;
    }

    @Override
    public Operator operator() {
        return this;
    }

    @Override
    public void combine(Memory left, Memory right) {
        Span from = Span.of(left);
        Span to = Span.of(right);
        long size = to.size();
        if (from.size() != size || size % type.size() != 0 || to.isReadOnly()) {
            throw new IllegalArgumentException(
                    "combine: %s and a writable %s must hold equally many %s".formatted(left, right, type));
        }
        new Combiner().combine(this, from, to, to);
    }

    /** Combines two elements of an 8-byte type, given as bits. */
    public long apply(long left, long right) {
        if (type == DataType.DOUBLE) {
            return Double.doubleToRawLongBits(
                    onReals(op, Double.longBitsToDouble(left), Double.longBitsToDouble(right)));
        }
        return onIntegers(op, bias(), left, right);
    }

    @Override
    public String toString() {
        return op + " of " + type;
    }

    /** Returns the bit to flip so that a signed comparison orders this type's values. */
    long bias() {
        return type == DataType.U64 ? Long.MIN_VALUE : type == DataType.U32 ? Integer.MIN_VALUE : 0;
    }

    static double onReals(ReduceOp op, double left, double right) {
        double result = op == ReduceOp.ADD
                ? left + right
                : op == ReduceOp.MULT
                        ? left * right
                        : op == ReduceOp.MIN ? Math.min(left, right) : Math.max(left, right);
        return Double.isNaN(result) ? Double.NaN : result;
    }

    static long onIntegers(ReduceOp op, long bias, long left, long right) {
        return switch (op) {
            case ADD -> left + right;
            case MULT -> left * right;
            case MIN -> Math.min(left ^ bias, right ^ bias) ^ bias;
            case MAX -> Math.max(left ^ bias, right ^ bias) ^ bias;
            case AND -> left & right;
            case OR -> left | right;
            case XOR -> left ^ right;
        };
    }
}
