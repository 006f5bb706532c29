package dev.gex.internal.rma;

import dev.gex.AtomicOp;
import dev.gex.DataType;
import dev.gex.GexException;
import dev.gex.internal.memory.MappedAtomics;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.Opcodes;
import dev.gex.internal.wire.Operations;
import dev.gex.spi.FrameSink;
import java.lang.ref.Reference;

/**
 * The frame of a {@link Batch}, and its target's side.
 *
 * <pre>
 *   head     the first word, whose detail is the endpoint; the segment's address (8) and size (8);
 *            the bytes of the answer (4); whether any record writes (4)
 *   record   a word with the offset in the segment (52 bits), a size, or an atomic's type and operation (10), and the kind (2)
 *   PUT      then the data          GET     the answer has the data
 *   UPDATE   then the operands      FETCH   the same, and the answer has the word from before
 * </pre>
 *
 * <p>Data is padded to whole words. The target refuses the whole batch if it no longer has that segment.
 */
public final class BatchFrame implements FrameSink {
    static final int OPCODE = Opcodes.RMA + 2;
    static final int RECORDS = 32;
    static final int PUT = 0;
    static final int GET = 1;
    static final int UPDATE = 2;
    static final int FETCH = 3;
    private static final int ADDRESS = 8;
    private static final int SIZE = 16;
    private static final int ANSWER_BYTES = 24;
    private static final int WRITES = 28;
    private static final int KIND_BITS = 2;
    private static final int TAG_BITS = 12;
    private static final int OP_BITS = 5;
    private static final DataType[] TYPES = DataType.values();
    private static final AtomicOp[] OPS = AtomicOp.values();

    private final ClientContext context;

    BatchFrame(ClientContext context) {
        this.context = context;
    }

    /** Returns the first word of an atomic's record. */
    @SuppressWarnings("EnumOrdinal") // Ranks have one version of the protocol, and so of the enums.
    public static long record(DataType type, AtomicOp op, long offset) {
        return record(op.fetches() ? FETCH : UPDATE, type.ordinal() << OP_BITS | op.ordinal(), offset);
    }

    static void writeHead(long frame, SegmentView view, int answerBytes, boolean writes) {
        Raw.putLong(frame + ADDRESS, view.address());
        Raw.putLong(frame + SIZE, view.size());
        Raw.putInt(frame + ANSWER_BYTES, answerBytes);
        Raw.putInt(frame + WRITES, writes ? 1 : 0);
    }

    /** Returns the first word of a put's or a get's record. */
    static long record(RmaVariant call, int nbytes, long offset) {
        return record(call.put ? PUT : GET, nbytes, offset);
    }

    private static long record(int kind, int detail, long offset) {
        return offset << TAG_BITS | (long) detail << KIND_BITS | kind;
    }

    static int wordsOf(int nbytes) {
        return (nbytes + Long.BYTES - 1) >>> 3;
    }

    static int kindOf(long record) {
        return (int) record & ((1 << KIND_BITS) - 1);
    }

    static boolean fetches(long record) {
        return kindOf(record) == GET || kindOf(record) == FETCH;
    }

    /** Returns how many bytes of the segment a record touches. */
    static int sizeOf(long record) {
        return kindOf(record) >= UPDATE ? typeOf(record).size() : detailOf(record);
    }

    /** Returns how many words follow a record's first. */
    static int bodyWordsOf(long record) {
        if (kindOf(record) >= UPDATE) {
            return opOf(record) == AtomicOp.CAS || opOf(record) == AtomicOp.FETCH_CAS ? 2 : 1;
        }
        return kindOf(record) == PUT ? wordsOf(detailOf(record)) : 0;
    }

    private static int detailOf(long record) {
        return ((int) record & ((1 << TAG_BITS) - 1)) >>> KIND_BITS;
    }

    private static DataType typeOf(long record) {
        return TYPES[detailOf(record) >>> OP_BITS];
    }

    private static AtomicOp opOf(long record) {
        return OPS[detailOf(record) & ((1 << OP_BITS) - 1)];
    }

    @Override
    public void onFrame(int source, long frame, int length, Object owner) {
        Operations.requireLength(length, RECORDS);
        Operations table = context.operations();
        int id = Operations.idOf(frame);
        long base = Raw.getLong(frame + ADDRESS);
        long size = Raw.getLong(frame + SIZE);
        int answerBytes = Raw.getInt(frame + ANSWER_BYTES);
        boolean writes = Raw.getInt(frame + WRITES) != 0;
        SegmentView segment = context.directory().own(Operations.detailOf(frame));
        if (!segment.holds(base, size, writes)) {
            table.refuse(source, id, 0);
            return;
        }
        require(answerBytes >= 0 && answerBytes <= Batch.MAX_PART);
        long answer = table.claimAnswer(source, id, 0, answerBytes);
        apply(frame + RECORDS, frame + length, base, size, writes, answer, answer + answerBytes);
        Reference.reachabilityFence(segment);
        table.commitAnswer(answerBytes);
    }

    private static void apply(
            long records, long end, long base, long size, boolean writes, long answer, long answerEnd) {
        long out = answer;
        for (long at = records; at + Long.BYTES <= end; ) {
            long record = Raw.getLong(at);
            int kind = kindOf(record);
            long offset = record >>> TAG_BITS;
            long body = at + Long.BYTES;
            long slot = out;
            int nbytes = sizeOf(record);
            at = body + (long) Long.BYTES * bodyWordsOf(record);
            out += fetches(record) ? (long) Long.BYTES * wordsOf(nbytes) : 0;
            require(offset + nbytes <= size && at <= end && out <= answerEnd && (writes || kind == GET));
            if (kind == PUT) {
                Raw.copy(null, body, null, base + offset, nbytes);
            } else if (kind == GET) {
                Raw.copy(null, base + offset, null, slot, nbytes);
            } else {
                require(((base + offset) & (nbytes - 1)) == 0);
                long before = MappedAtomics.apply(
                        base + offset, typeOf(record), opOf(record), Raw.getLong(body), Raw.getLong(at - Long.BYTES));
                if (kind == FETCH) {
                    Raw.putLong(slot, before);
                }
            }
        }
    }

    private static void require(boolean sound) {
        if (!sound) {
            throw new GexException("its records are malformed");
        }
    }
}
