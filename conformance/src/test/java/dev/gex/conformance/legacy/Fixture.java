package dev.gex.conformance.legacy;

import static dev.gex.legacy.Gasnet.*;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.Memory;
import dev.gex.legacy.gasnet_handlerentry_t;
import dev.gex.legacy.gasnet_seginfo_t;
import dev.gex.legacy.gasnet_token_t;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.IntSupplier;

/** What the checks of one node share. Each node talks to the next in a ring, which in a job of one is itself. */
final class Fixture {
    static final int SEGMENT = 1 << 20;

    /** Indices of handlers: one that runs {@link #script}, and one that notes a payload in {@link #ARRIVALS}. */
    static final int SCRIPTED = 255;

    static final int NOTING = 128;

    static final Queue<Arrival> ARRIVALS = new ConcurrentLinkedQueue<>();
    static volatile Consumer<gasnet_token_t> script = token -> {};

    /** Where nodes leave files for each other, to signal without a call. */
    static volatile Path folder;

    record Arrival(long address, byte[] bytes) {}

    private Fixture() {}

    static gasnet_handlerentry_t[] handlers() {
        return new gasnet_handlerentry_t[] {
            new gasnet_handlerentry_t(SCRIPTED, token -> script.accept(token)),
            new gasnet_handlerentry_t(NOTING, Fixture::note)
        };
    }

    static void reset() {
        memory().fill(0, memory().size(), (byte) 0);
        ARRIVALS.clear();
        barrier();
    }

    static void barrier() {
        assertThat(gasnet_barrier(0, GASNET_BARRIERFLAG_ANONYMOUS)).isEqualTo(GASNET_OK);
    }

    static int next() {
        return (gasnet_mynode() + 1) % gasnet_nodes();
    }

    static int previous() {
        return (gasnet_mynode() + gasnet_nodes() - 1) % gasnet_nodes();
    }

    static gasnet_seginfo_t segmentOf(int node) {
        gasnet_seginfo_t[] table = new gasnet_seginfo_t[gasnet_nodes()];
        assertThat(gasnet_getSegmentInfo(table, table.length)).isEqualTo(GASNET_OK);
        return table[node];
    }

    /** Returns the start of the next node's segment. */
    static long there() {
        return segmentOf(next()).addr;
    }

    /** Returns the start of this node's segment. */
    static long here() {
        return segmentOf(gasnet_mynode()).addr;
    }

    static Memory memory() {
        return gasnet_QueryGexObjects().segment().memory();
    }

    static byte[] noise(long seed, int length) {
        byte[] bytes = new byte[length];
        new Random(seed).nextBytes(bytes);
        return bytes;
    }

    static byte[] read(Memory memory, long offset, long length) {
        byte[] bytes = new byte[(int) length];
        memory.copyTo(offset, Memory.of(bytes), 0, length);
        return bytes;
    }

    static void write(long offset, byte[] bytes) {
        Memory.of(bytes).copyTo(0, memory(), offset, bytes.length);
    }

    static Arrival nextArrival() {
        GASNET_BLOCKUNTIL(() -> !ARRIVALS.isEmpty());
        return ARRIVALS.remove();
    }

    /** Runs a task on a new thread, since the common pool may have too few for tasks that wait for each other. */
    static CompletableFuture<Void> onAnotherThread(Runnable task) {
        return CompletableFuture.runAsync(task, job -> new Thread(job).start());
    }

    static void whileAnotherThreadPolls(Runnable work) {
        AtomicBoolean over = new AtomicBoolean();
        CompletableFuture<Void> poller = onAnotherThread(() -> GASNET_BLOCKUNTIL(over::get));
        try {
            work.run();
        } finally {
            over.set(true);
            poller.join();
        }
    }

    /** Asserts that a call returns {@code code}, and prints an explanation that has all the words. */
    static void assertRefused(int code, IntSupplier call, String... words) {
        PrintStream original = System.err;
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        System.setErr(new PrintStream(printed, true, StandardCharsets.UTF_8));
        try {
            assertThat(gasnet_ErrorName(call.getAsInt())).isEqualTo(gasnet_ErrorName(code));
        } finally {
            System.setErr(original);
        }
        assertThat(printed.toString(StandardCharsets.UTF_8)).contains(words);
    }

    private static void note(gasnet_token_t token, Memory buf, long nbytes) {
        ARRIVALS.add(new Arrival(buf.address(), read(buf, 0, nbytes)));
    }
}
