package dev.gex.conformance.legacy;

import static dev.gex.conformance.legacy.Fixture.*;
import static dev.gex.legacy.Gasnet.*;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.Event;
import dev.gex.Memory;
import dev.gex.legacy.HandleTable;
import dev.gex.legacy.gasnet_handlerentry_t;
import dev.gex.legacy.gasnet_token_t;
import java.util.Arrays;
import java.util.List;

/** Many operations in flight at once, each with data of its own. */
final class PipelineChecks {
    private static final gasnet_handlerentry_t ECHO = new gasnet_handlerentry_t(0, PipelineChecks::echo);
    private static final gasnet_handlerentry_t VERIFY = new gasnet_handlerentry_t(0, PipelineChecks::verify);
    static final List<gasnet_handlerentry_t> HANDLERS = List.of(ECHO, VERIFY);

    private static final int DEPTH = 4;

    /** A segment has a slot for each Long request, then for each Long reply, and then one for sources. */
    private static final int SLOT = 100_001;

    private static final int MEDIUM = -1;
    private static final HandleTable<byte[]> AWAITED = new HandleTable<>();

    private PipelineChecks() {}

    @Check
    static void aHandlerMayReplyFromItsPayloadAndThenOverwriteIt() {
        whileAnotherThreadPolls(() -> {
            for (int length : new int[] {1, 7, 512, gasnet_AMMaxMedium(), SLOT}) {
                for (int slot = 0; slot < DEPTH; slot++) {
                    byte[] data = noise(gasnet_mynode() * 1000L + length + slot, length);
                    long stage = 2L * DEPTH * SLOT;
                    write(stage, data);
                    Memory source = slot % 2 == 0 ? memory().slice(stage, length) : Memory.of(data.clone());
                    if (length <= gasnet_AMMaxMedium()) {
                        gasnet_AMRequestMedium2(next(), ECHO.index, source, 0, length, AWAITED.add(data), MEDIUM);
                    }
                    long target = there() + (long) slot * SLOT;
                    gasnet_AMRequestLong2(next(), ECHO.index, source, 0, length, target, AWAITED.add(data), slot);
                    source.fill(0, length, (byte) 0);
                }
                GASNET_BLOCKUNTIL(() -> AWAITED.size() == 0);
                barrier();
            }
        });
    }

    @Check
    static void eachOfAFloodOfRequestsGetsItsOwnReply() {
        for (int i = 0; i < 300; i++) {
            byte[] data = noise(i, 512);
            gasnet_AMRequestMedium2(next(), ECHO.index, Memory.of(data), 0, data.length, AWAITED.add(data), MEDIUM);
        }
        GASNET_BLOCKUNTIL(() -> AWAITED.size() == 0);
    }

    @Check
    static void oneVariableMayFeedManyPendingPuts() {
        int count = 100;
        long there = there();
        int[] value = new int[1];
        int[] fetched = new int[2 * count];
        Event[] handles = new Event[count];
        for (int i = 0; i < count; i++) {
            value[0] = i;
            handles[i] = gasnet_put_nb(next(), there + 4L * i, Memory.of(value), 0, 4);
            value[0] = count + i;
            gasnet_put_nbi(next(), there + 4L * (count + i), Memory.of(value), 0, 4);
        }
        gasnet_wait_syncnb_all(handles, count);
        gasnet_wait_syncnbi_puts();
        for (int i = 0; i < count; i++) {
            handles[i] = gasnet_get_nb(Memory.of(fetched), 4L * i, next(), there + 4L * i, 4);
            gasnet_get_nbi(Memory.of(fetched), 4L * (count + i), next(), there + 4L * (count + i), 4);
        }
        gasnet_wait_syncnb_all(handles, count);
        gasnet_wait_syncnbi_gets();
        int[] expected = new int[fetched.length];
        Arrays.setAll(expected, i -> i);
        assertThat(fetched).isEqualTo(expected);
    }

    private static void echo(gasnet_token_t token, Memory buf, long nbytes, int handle, int slot) {
        if (slot == MEDIUM) {
            gasnet_AMReplyMedium1(token, VERIFY.index, buf, 0, nbytes, handle);
        } else {
            long target = segmentOf(previous()).addr + (long) (DEPTH + slot) * SLOT;
            gasnet_AMReplyLong1(token, VERIFY.index, buf.address(), nbytes, target, handle);
        }
        buf.fill(0, nbytes, (byte) -1);
    }

    private static void verify(gasnet_token_t token, Memory buf, long nbytes, int handle) {
        assertThat(Arrays.mismatch(read(buf, 0, nbytes), AWAITED.remove(handle)))
                .isEqualTo(-1);
    }
}
