package dev.gex.internal.memory;

import dev.gex.AtomicOp;
import dev.gex.DataType;

/**
 * Every operation on every type, by the processor's atomics. Mapped ranks and the owner's frame handler both come here,
 * which is what keeps them atomic together. Values are raw bits, and of a 32-bit type only the low half counts.
 */
public final class MappedAtomics {
    private MappedAtomics() {}

    /** Applies an operation to a checked, aligned word, and returns its bits from before. */
    public static long apply(long address, DataType type, AtomicOp op, long operand1, long operand2) {
        boolean wide = type.size() == Long.BYTES;
        return switch (op) {
            case GET -> load(address, wide);
            case SET, SWAP -> wide ? Raw.getAndSetLong(address, operand1) : Raw.getAndSetInt(address, (int) operand1);
            case CAS, FETCH_CAS -> compareAndExchange(address, wide, operand1, operand2);
            case ADD, FETCH_ADD, SUB, FETCH_SUB, INC, FETCH_INC, DEC, FETCH_DEC ->
                isFloating(type) ? update(address, type, op, operand1) : add(address, wide, delta(op, operand1));
            default -> update(address, type, op, operand1);
        };
    }

    public static boolean isFloating(DataType type) {
        return type == DataType.FLOAT || type == DataType.DOUBLE;
    }

    public static boolean isBitwise(AtomicOp op) {
        return switch (op) {
            case AND, OR, XOR, FETCH_AND, FETCH_OR, FETCH_XOR -> true;
            default -> false;
        };
    }

    public static int operandsOf(AtomicOp op) {
        return switch (op) {
            case GET, INC, DEC, FETCH_INC, FETCH_DEC -> 0;
            case CAS, FETCH_CAS -> 2;
            default -> 1;
        };
    }

    private static long load(long address, boolean wide) {
        return wide ? Raw.getLongVolatile(null, address) : Raw.getIntVolatile(null, address);
    }

    private static long add(long address, boolean wide, long delta) {
        return wide ? Raw.getAndAddLong(address, delta) : Raw.getAndAddInt(address, (int) delta);
    }

    private static long compareAndExchange(long address, boolean wide, long expected, long value) {
        return wide
                ? Raw.compareAndExchangeLong(address, expected, value)
                : Raw.compareAndExchangeInt(address, (int) expected, (int) value);
    }

    private static long update(long address, DataType type, AtomicOp op, long operand) {
        boolean wide = type.size() == Long.BYTES;
        long found = load(address, wide);
        long before;
        do {
            before = found;
            found = compareAndExchange(address, wide, before, combine(type, op, before, operand));
        } while (found != before);
        return before;
    }

    /**
     * A double has over twice a float's digits, so rounding twice gives what float arithmetic would. Extending an int's
     * sign keeps the unsigned order.
     */
    private static long combine(DataType type, AtomicOp op, long word, long operand) {
        if (type == DataType.DOUBLE) {
            return Double.doubleToRawLongBits(
                    combine(op, Double.longBitsToDouble(word), Double.longBitsToDouble(operand)));
        }
        if (type == DataType.FLOAT) {
            return Float.floatToRawIntBits(
                    (float) combine(op, Float.intBitsToFloat((int) word), Float.intBitsToFloat((int) operand)));
        }
        boolean unsigned = type == DataType.U32 || type == DataType.U64;
        return combine(op, word, type.size() == Long.BYTES ? operand : (int) operand, unsigned);
    }

    private static long delta(AtomicOp op, long operand) {
        return switch (op) {
            case INC, FETCH_INC -> 1;
            case DEC, FETCH_DEC -> -1;
            case SUB, FETCH_SUB -> -operand;
            default -> operand;
        };
    }

    private static long combine(AtomicOp op, long word, long operand, boolean unsigned) {
        boolean less = unsigned ? Long.compareUnsigned(word, operand) < 0 : word < operand;
        return switch (op) {
            case MULT, FETCH_MULT -> word * operand;
            case MIN, FETCH_MIN -> less ? word : operand;
            case MAX, FETCH_MAX -> less ? operand : word;
            case AND, FETCH_AND -> word & operand;
            case OR, FETCH_OR -> word | operand;
            case XOR, FETCH_XOR -> word ^ operand;
            default -> throw new IllegalArgumentException(op + " needs no loop");
        };
    }

    /** MIN and MAX are the spec's expressions, which differ from {@link Math}'s for NaN and zeros. */
    private static double combine(AtomicOp op, double word, double operand) {
        return switch (op) {
            case ADD, FETCH_ADD -> word + operand;
            case SUB, FETCH_SUB -> word - operand;
            case INC, FETCH_INC -> word + 1;
            case DEC, FETCH_DEC -> word - 1;
            case MULT, FETCH_MULT -> word * operand;
            case MIN, FETCH_MIN -> word < operand ? word : operand;
            case MAX, FETCH_MAX -> word > operand ? word : operand;
            default -> throw new IllegalArgumentException(op + " is for integers");
        };
    }
}
