package dev.gex.internal.collective;

import dev.gex.Reduction;
import dev.gex.internal.memory.Span;

/**
 * What one or more members bring to a meeting, as the bytes that travel by message or on the board. An entry is never
 * changed once made.
 *
 * <pre>
 *    0  head     kind, operator, payload length (2 bytes) and root (4 bytes)
 *    8  size
 *   16  element size
 *   20  witness  one of the members that the entry speaks for
 *   24  payload  their data, combined; for a conflict, the headers of two entries that differ
 * </pre>
 */
@SuppressWarnings("EnumOrdinal") // Ranks of different versions refuse to start together.
final class Contribution {
    static final int SIZE = 8;
    static final int ELEMENT_SIZE = 16;
    static final int WITNESS = 20;
    static final int PAYLOAD = 24;
    static final int MAX_PAYLOAD = 480;

    private Contribution() {}

    static long head(CollectiveKind kind, int operator, int payloadLength, int root) {
        return kind.ordinal() | (long) operator << 8 | (long) payloadLength << 16 | (long) root << 32;
    }

    /** Returns the length of the entry that begins with {@code head}. */
    static int length(long head) {
        return PAYLOAD + Math.min(MAX_PAYLOAD, (int) head >>> 16);
    }

    static Span of(Signature signature, int member, Span payload) {
        Span entry = Scratch.of(PAYLOAD + payload.size());
        entry.putLong(0, head(signature.kind(), signature.operator(), (int) payload.size(), signature.root()));
        entry.putLong(SIZE, signature.size());
        entry.putInt(ELEMENT_SIZE, signature.elementSize());
        entry.putInt(WITNESS, member);
        payload.copyTo(0, entry, PAYLOAD, payload.size());
        return entry;
    }

    static Span payload(Span entry) {
        return entry.slice(PAYLOAD, entry.size() - PAYLOAD);
    }

    static boolean isConflict(Span entry) {
        return entry.getByte(0) == CollectiveKind.CONFLICT.ordinal();
    }

    /** Says whether two entries are for the same call, or are both conflicts. */
    static boolean agree(Span one, Span other) {
        return one.getLong(0) == other.getLong(0)
                && one.getLong(SIZE) == other.getLong(SIZE)
                && one.getInt(ELEMENT_SIZE) == other.getInt(ELEMENT_SIZE);
    }

    /** Returns the entry for the members of both. One of the two must be for the call that {@code operator} is. */
    static Span merge(Span left, Span right, Reduction.Operator operator) {
        if (isConflict(left) || isConflict(right)) {
            return isConflict(left) ? left : right;
        }
        if (!agree(left, right)) {
            Span both = Scratch.of(2 * PAYLOAD);
            left.copyTo(0, both, 0, PAYLOAD);
            right.copyTo(0, both, PAYLOAD, PAYLOAD);
            return of(Signature.of(CollectiveKind.CONFLICT, Signature.NO_ROOT, 0), 0, both);
        }
        if (left.size() == PAYLOAD) {
            return left;
        }
        Span merged = Scratch.copyOf(right);
        operator.combine(payload(left), payload(merged));
        return merged;
    }

    static String describeConflict(Span conflict) {
        for (long at = PAYLOAD; at <= 2 * PAYLOAD; at += PAYLOAD) {
            if (conflict.getByte(at) == CollectiveKind.EXCHANGE.ordinal()
                    && conflict.getInt(at + ELEMENT_SIZE) == Signature.WITHDRAWAL) {
                return describeWithdrawal(conflict.getInt(at + WITNESS));
            }
        }
        return "the members disagree: %s, but %s"
                .formatted(describe(conflict, PAYLOAD), describe(conflict, 2 * PAYLOAD));
    }

    static String describeWithdrawal(int member) {
        return "team rank %d was interrupted, so the call has failed on all members".formatted(member);
    }

    private static String describe(Span bytes, int at) {
        Signature signature = new Signature(
                CollectiveKind.values()[bytes.getByte(at)],
                bytes.getByte(at + 1L),
                bytes.getInt(at + 4L),
                bytes.getLong((long) at + SIZE),
                bytes.getInt((long) at + ELEMENT_SIZE));
        return "team rank %d called %s".formatted(bytes.getInt((long) at + WITNESS), signature);
    }
}
