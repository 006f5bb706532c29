package dev.gex.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.gex.Memory;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.shm.FastBox;
import dev.gex.internal.shm.Ring;
import dev.gex.internal.shm.RingReader;
import dev.gex.internal.shm.RingWriter;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.JJ_Result;

/** A frame goes through the fast box, and then a record through the ring. */
@JCStressTest
@Outcome(id = "0, -1", expect = ACCEPTABLE, desc = "Neither yet.")
@Outcome(id = "0, 7", expect = ACCEPTABLE, desc = "The whole frame.")
@Outcome(id = "1, 7", expect = ACCEPTABLE, desc = "Both.")
@Outcome(expect = FORBIDDEN, desc = "The record overtook the frame, or the frame's control word its bytes.")
@State
public class FastBoxStress {
    private static final int HALF = 32;
    private static final int LAST_WORD = FastBox.FRAME - Long.BYTES;

    private final Memory memory = Memory.allocate(3 * HALF + Ring.footprint(Ring.MIN_CAPACITY));
    private final long line = memory.address();
    private final long tray = line + 2 * HALF;
    private final FastBox near = new FastBox(line, line + HALF);
    private final FastBox far = new FastBox(line + HALF, line);
    private final RingWriter writer = new RingWriter(tray + HALF, Ring.MIN_CAPACITY);
    private final RingReader reader = new RingReader(tray + HALF, Ring.MIN_CAPACITY);

    @Actor
    public void write() {
        Raw.putLong(near.claim() + LAST_WORD, 7);
        near.commit(FastBox.FRAME, writer);
        writer.claim(Long.BYTES);
        writer.commit(0, Long.BYTES);
    }

    @Actor
    public void read(JJ_Result result) {
        result.r1 = reader.hasNext() ? 1 : 0;
        result.r2 = -1;
        if (far.hasNext(reader)) {
            far.take(tray);
            result.r2 = Raw.getLong(tray + LAST_WORD);
        }
    }
}
