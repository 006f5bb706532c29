package dev.gex.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.gex.Memory;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.shm.Ring;
import dev.gex.internal.shm.RingReader;
import dev.gex.internal.shm.RingWriter;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.JJ_Result;

/** The ring's two hand-overs: a record to the reader, and its slots back to the writer. */
public final class RingStress {
    /** Spans several cache lines, and four of them fill the ring. */
    private static final int LENGTH = Ring.MIN_CAPACITY / 4 - Long.BYTES;

    private static final int LAST_WORD = LENGTH - Long.BYTES;

    private RingStress() {}

    private static final class Ends {
        final Memory memory = Memory.allocate(Ring.footprint(Ring.MIN_CAPACITY));
        final RingWriter writer = new RingWriter(memory.address(), Ring.MIN_CAPACITY);
        final RingReader reader = new RingReader(memory.address(), Ring.MIN_CAPACITY);

        long peek() {
            return reader.hasNext() ? reader.record() : 0;
        }

        void write(long value) {
            long record = writer.claim(LENGTH);
            if (record != 0) {
                Raw.putLong(record, value);
                Raw.putLong(record + LAST_WORD, value);
                writer.commit(0, LENGTH);
            }
        }
    }

    @JCStressTest
    @Outcome(id = "-1, -1", expect = ACCEPTABLE, desc = "No record yet.")
    @Outcome(id = "1, 1", expect = ACCEPTABLE, desc = "The whole record.")
    @Outcome(expect = FORBIDDEN, desc = "The control word came before the bytes.")
    @State
    public static class ARecordIsSeenWholeOrNotAtAll {
        private final Ends ring = new Ends();

        @Actor
        public void write() {
            ring.write(1);
        }

        @Actor
        public void read(JJ_Result result) {
            long record = ring.peek();
            result.r2 = record == 0 ? -1 : Raw.getLong(record + LAST_WORD);
            result.r1 = record == 0 ? -1 : Raw.getLong(record);
        }
    }

    @JCStressTest
    @Outcome(id = "1, 0", expect = ACCEPTABLE, desc = "The writer found the ring full.")
    @Outcome(id = "1, 1", expect = ACCEPTABLE, desc = "The writer reused the slots once they had been read.")
    @Outcome(expect = FORBIDDEN, desc = "A record was overwritten before it had been read.")
    @State
    public static class SlotsAreReusedOnlyOnceRead {
        private final Ends ring = new Ends();

        public SlotsAreReusedOnlyOnceRead() {
            for (int value = 1; value <= 4; value++) {
                ring.write(value);
            }
        }

        @Actor
        public void read(JJ_Result result) {
            long record = ring.peek();
            result.r1 = record == 0 ? -1 : Raw.getLong(record + LAST_WORD);
            ring.reader.consume(ring.reader.control());
        }

        @Actor
        public void write(JJ_Result result) {
            result.r2 = ring.writer.claim(LENGTH) == 0 ? 0 : 1;
            ring.write(5);
        }
    }
}
