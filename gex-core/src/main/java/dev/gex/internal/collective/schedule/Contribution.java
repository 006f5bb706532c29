package dev.gex.internal.collective.schedule;

import dev.gex.Reduction;
import dev.gex.internal.collective.transport.Scratch;
import dev.gex.internal.memory.Span;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one or more members bring to a header phase, as the bytes that travel by message or in a shared slot. A contribution is never
 * changed once made.
 *
 * <pre>
 *    0  head     kind, operator, payload length (3 bytes) and root (3 bytes)
 *    8  size
 *   16  element size
 *   20  reporter one of the members that the contribution speaks for
 *   24  payload  their data, combined or concatenated; for a conflict, the headers of two contributions that differ
 * </pre>
 */
@SuppressWarnings("EnumOrdinal") // Ranks of different versions refuse to start together.
public final class Contribution {
    public static final int SIZE = 8;
    public static final int ELEMENT_SIZE = 16;
    public static final int REPORTING_RANK = 20;
    public static final int PAYLOAD = 24;
    /** The payload length in a head. Only a shared slot needs it, since a message has a length of its own. */
    private static final long LENGTH_BITS = 0xffffffL << 16;

    private Contribution() {}

    public static long head(CollectiveKind kind, int operator, int payloadLength, int root) {
        return kind.ordinal() | (long) operator << 8 | ((long) payloadLength << 16 & LENGTH_BITS) | (long) root << 40;
    }

    static int payloadLength(long head) {
        return (int) ((head & LENGTH_BITS) >>> 16);
    }

    static int operator(long head) {
        return (int) head >>> 8 & 0xff;
    }

    static boolean isScan(long head) {
        return (byte) head == CollectiveKind.SCAN.ordinal() || (byte) head == CollectiveKind.EXCLUSIVE_SCAN.ordinal();
    }

    /** Says whether two heads are for the same kind of call, with the same operator and root. */
    public static boolean agree(long head, long other) {
        return ((head ^ other) & ~LENGTH_BITS) == 0;
    }

    static Span of(Signature signature, int rank, Span payload) {
        Span contribution = Scratch.of(PAYLOAD + payload.size());
        contribution.putLong(0, head(signature.kind(), signature.operator(), (int) payload.size(), signature.root()));
        contribution.putLong(SIZE, signature.size());
        contribution.putInt(ELEMENT_SIZE, signature.elementSize());
        contribution.putInt(REPORTING_RANK, rank);
        payload.copyTo(0, contribution, PAYLOAD, payload.size());
        return contribution;
    }

    static Span payload(Span contribution) {
        return contribution.slice(PAYLOAD, contribution.size() - PAYLOAD);
    }

    static boolean isConflict(Span contribution) {
        return contribution.getByte(0) == CollectiveKind.CONFLICT.ordinal();
    }

    /** Says whether two contributions are for the same call, or are both conflicts. */
    static boolean agree(Span one, Span other) {
        return agree(one.getLong(0), other.getLong(0))
                && one.getLong(SIZE) == other.getLong(SIZE)
                && one.getInt(ELEMENT_SIZE) == other.getInt(ELEMENT_SIZE);
    }

    /**
     * Returns the contribution for the members of both. One of the two must be for the call that {@code operator} belongs to.
     * With no operator the payloads are concatenated.
     */
    static Span merge(Span left, Span right, Reduction.@Nullable Operator operator) {
        if (isConflict(left) || isConflict(right)) {
            return isConflict(left) ? left : right;
        }
        if (!agree(left, right)) {
            Span both = Scratch.of(2 * PAYLOAD);
            left.copyTo(0, both, 0, PAYLOAD);
            right.copyTo(0, both, PAYLOAD, PAYLOAD);
            return of(Signature.of(CollectiveKind.CONFLICT, Signature.NO_ROOT, 0), 0, both);
        }
        if (left.size() == PAYLOAD || right.size() == PAYLOAD) {
            return left.size() == PAYLOAD ? right : left;
        }
        if (operator == null) {
            return concatenate(List.of(left, right));
        }
        Span merged = Scratch.copyOf(right);
        operator.combine(payload(left), payload(merged));
        return merged;
    }

    /** Returns the contribution whose payload is those of several that agree, one after another. */
    static Span concatenate(List<Span> parts) {
        long length = 0;
        for (Span part : parts) {
            length += part.size() - PAYLOAD;
        }
        Span all = Scratch.of(PAYLOAD + length);
        parts.get(0).copyTo(0, all, 0, PAYLOAD);
        all.putLong(0, (all.getLong(0) & ~LENGTH_BITS) | (length << 16 & LENGTH_BITS));
        long at = PAYLOAD;
        for (Span part : parts) {
            part.copyTo(PAYLOAD, all, at, part.size() - PAYLOAD);
            at += part.size() - PAYLOAD;
        }
        return all;
    }

    static String describeConflict(Span conflict) {
        for (long at = PAYLOAD; at <= 2 * PAYLOAD; at += PAYLOAD) {
            if (conflict.getByte(at) == CollectiveKind.EXCHANGE.ordinal()
                    && conflict.getInt(at + ELEMENT_SIZE) == Signature.WITHDRAWAL) {
                return describeWithdrawal(conflict.getInt(at + REPORTING_RANK));
            }
        }
        return "the members disagree: %s, but %s"
                .formatted(describe(conflict, PAYLOAD), describe(conflict, 2 * PAYLOAD));
    }

    public static String describeWithdrawal(int rank) {
        return "team rank %d was interrupted, so the call has failed on all members".formatted(rank);
    }

    private static String describe(Span bytes, int at) {
        Signature signature = new Signature(
                CollectiveKind.values()[bytes.getByte(at)],
                bytes.getByte(at + 1L),
                (int) (bytes.getLong(at) >> 40),
                bytes.getLong((long) at + SIZE),
                bytes.getInt((long) at + ELEMENT_SIZE));
        return "team rank %d called %s".formatted(bytes.getInt((long) at + REPORTING_RANK), signature);
    }
}
