package dev.gex.conduit.ofi;

import static dev.gex.conduit.ofi.libfabric.Abi.FI_ATOMIC_READ;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_ATOMIC_WRITE;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_BAND;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_BOR;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_BXOR;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_CSWAP;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_DOUBLE;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_FLOAT;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_INT32;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_INT64;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_MAX;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_MIN;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_PROD;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_SUM;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_UINT32;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_UINT64;

import dev.gex.AtomicOp;
import dev.gex.DataType;
import dev.gex.conduit.ofi.libfabric.Transmitter;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;

/** Translates Gex's atomic operations to libfabric's, with results that match the reference protocol's bit for bit. */
final class OfiAtomics {
    private static final int DATATYPES = FI_DOUBLE - FI_INT32 + 1;
    private static final int[] OPS = {
        FI_MIN, FI_MAX, FI_SUM, FI_PROD, FI_BOR, FI_BAND, FI_BXOR, FI_ATOMIC_READ, FI_ATOMIC_WRITE, FI_CSWAP
    };

    private final Map<DataType, Map<AtomicOp, FabricOp>> translations = new EnumMap<>(DataType.class);

    /** A bit for each pair of an entry of {@link #OPS} and a datatype. */
    private long available;

    /** An operation as libfabric knows it, on a word of {@code width} bytes. */
    record FabricOp(int datatype, int op, int width) {}

    OfiAtomics(Transmitter transmitter) {
        for (DataType type : DataType.values()) {
            Map<AtomicOp, FabricOp> ofType = new EnumMap<>(AtomicOp.class);
            for (AtomicOp op : AtomicOp.values()) {
                FabricOp fabricOp = translate(type, op);
                ofType.put(op, fabricOp);
                if (isExact(fabricOp) && transmitter.hasAtomic(fabricOp.datatype(), fabricOp.op())) {
                    available |= bit(fabricOp);
                }
            }
            translations.put(type, ofType);
        }
    }

    /** Returns the set of operations, for other ranks to {@link #restrictTo}. */
    long available() {
        return available;
    }

    void restrictTo(long theirs) {
        available &= theirs;
    }

    boolean supports(DataType type, AtomicOp op) {
        return (available & bit(fabricOpOf(type, op))) != 0;
    }

    FabricOp fabricOpOf(DataType type, AtomicOp op) {
        return Objects.requireNonNull(
                Objects.requireNonNull(translations.get(type)).get(op));
    }

    /** Returns the value that libfabric combines with the word. It has addition alone, and compares separately. */
    static long operand(DataType type, AtomicOp op, long first, long second) {
        return switch (op) {
            case INC, FETCH_INC -> one(type);
            case DEC, FETCH_DEC -> negate(type, one(type));
            case SUB, FETCH_SUB -> negate(type, first);
            case CAS, FETCH_CAS -> second;
            default -> first;
        };
    }

    private static FabricOp translate(DataType type, AtomicOp op) {
        int code =
                switch (op) {
                    case ADD, SUB, INC, DEC, FETCH_ADD, FETCH_SUB, FETCH_INC, FETCH_DEC -> FI_SUM;
                    case MULT, FETCH_MULT -> FI_PROD;
                    case MIN, FETCH_MIN -> FI_MIN;
                    case MAX, FETCH_MAX -> FI_MAX;
                    case AND, FETCH_AND -> FI_BAND;
                    case OR, FETCH_OR -> FI_BOR;
                    case XOR, FETCH_XOR -> FI_BXOR;
                    case GET -> FI_ATOMIC_READ;
                    case SET, SWAP -> FI_ATOMIC_WRITE;
                    case CAS, FETCH_CAS -> FI_CSWAP;
                };
        // These move or compare bits. As floating-point numbers, NaN would match nothing and 0.0 would match -0.0.
        boolean bits = code == FI_ATOMIC_READ || code == FI_ATOMIC_WRITE || code == FI_CSWAP;
        int datatype =
                switch (type) {
                    case I32 -> FI_INT32;
                    case U32 -> FI_UINT32;
                    case I64 -> FI_INT64;
                    case U64 -> FI_UINT64;
                    case FLOAT -> bits ? FI_UINT32 : FI_FLOAT;
                    case DOUBLE -> bits ? FI_UINT64 : FI_DOUBLE;
                };
        return new FabricOp(datatype, code, type.size());
    }

    /** Where neither value is the lesser, as with NaN, libfabric keeps the word and GASNet's definition the operand. */
    private static boolean isExact(FabricOp fabricOp) {
        return fabricOp.datatype() < FI_FLOAT || (fabricOp.op() != FI_MIN && fabricOp.op() != FI_MAX);
    }

    private static long bit(FabricOp fabricOp) {
        int index = 0;
        while (OPS[index] != fabricOp.op()) {
            index++;
        }
        return 1L << (index * DATATYPES + fabricOp.datatype() - FI_INT32);
    }

    private static long one(DataType type) {
        return switch (type) {
            case FLOAT -> Float.floatToRawIntBits(1);
            case DOUBLE -> Double.doubleToRawLongBits(1);
            default -> 1;
        };
    }

    private static long negate(DataType type, long bits) {
        return switch (type) {
            case FLOAT -> bits ^ (1L << 31);
            case DOUBLE -> bits ^ Long.MIN_VALUE;
            default -> -bits;
        };
    }
}
