package dev.gex.conformance.legacy;

import static dev.gex.conformance.legacy.Fixture.*;
import static dev.gex.legacy.Gasnet.*;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import dev.gex.Event;
import dev.gex.Memory;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** Many operations before one sync. */
final class InFlightChecks {
    private static final int WORDS = SEGMENT / Long.BYTES;
    private static final int OVER_THE_OLD_LIMIT = 66_000;

    private InFlightChecks() {}

    @Check(only = "smp-tight", minNodes = 2, maxNodes = 2)
    static void difference07AMillionOperationsCanBePending() throws Exception {
        getFromAnIdleNode(1_000_000);
    }

    /** Over a network a get is served although its target makes no call, so these need not stay pending. */
    @Check(
            only = {"udp", "ofi"},
            minNodes = 2,
            maxNodes = 2)
    static void difference07MoreThan65535OperationsMayPrecedeASync() {
        numberTheWords();
        if (gasnet_mynode() == 0) {
            long[] copy = new long[OVER_THE_OLD_LIMIT];
            finish(startGets(copy), copy);
        }
    }

    /** Otherwise 65,535 that are pending, which the specification allows, could hold 4 GiB. */
    @Check(only = "smp", maxNodes = 1)
    static void memsetsShareTheirSource() {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long there = there();
        int length = 65_536;
        long before = threads.getCurrentThreadAllocatedBytes();
        for (int i = 0; i < 100; i++) {
            gasnet_memset_nbi(next(), there, 3, length);
        }
        gasnet_wait_syncnbi_puts();
        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(10L * length);
        assertThat(memory().getByte(length - 1)).isEqualTo((byte) 3);
    }

    /** Node 1 makes no call, and so serves nothing, until node 0 has looked at every handle and made the file. */
    private static void getFromAnIdleNode(int count) throws IOException, InterruptedException {
        Path idle = folder.resolve("idle-" + count);
        Path counted = folder.resolve("counted-" + count);
        numberTheWords();
        if (gasnet_mynode() == 0) {
            // The message tells node 1 that nothing of the barrier is still needed from it.
            gasnet_AMRequestMedium0(1, NOTING, 0, 0);
            GASNET_BLOCKUNTIL(() -> Files.exists(idle));
            long[] copy = new long[count];
            Event[] handles = startGets(copy);
            assertThat(gasnet_try_syncnb_some(handles, count)).isEqualTo(GASNET_ERR_NOT_READY);
            assertThat(Arrays.stream(handles).filter(handle -> !handle.test()).count())
                    .isEqualTo(count);
            Files.createFile(counted);
            finish(handles, copy);
        } else {
            nextArrival();
            Files.createFile(idle);
            while (!Files.exists(counted)) {
                Thread.sleep(10);
            }
        }
    }

    private static void numberTheWords() {
        Memory.of(expected(WORDS)).copyTo(0, memory(), 0, SEGMENT);
        barrier();
    }

    private static Event[] startGets(long[] copy) {
        long there = there();
        Memory local = Memory.of(copy);
        Event[] handles = new Event[copy.length];
        Arrays.setAll(handles, i -> gasnet_get_nb(local, 8L * i, 1, there + 8L * (i % WORDS), 8));
        return handles;
    }

    private static void finish(Event[] handles, long[] copy) {
        gasnet_wait_syncnb_all(handles, handles.length);
        assertThat(Arrays.mismatch(copy, expected(copy.length))).isEqualTo(-1);
    }

    private static long[] expected(int count) {
        long[] words = new long[count];
        Arrays.setAll(words, i -> i % WORDS * 31L + 1);
        return words;
    }
}
