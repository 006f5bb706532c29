package dev.gex.benchmarks;

import dev.gex.Client;
import dev.gex.LocalCompletion;
import dev.gex.Memory;
import dev.gex.Rma;
import java.util.concurrent.atomic.AtomicInteger;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** Put and get between two segments, doing the same work as GASNet's {@code testsmall} and {@code testlarge}. */
@State(Scope.Thread)
public class RmaBenchmark extends JobState {
    private static final int IN_FLIGHT = 16;
    private static final AtomicInteger THREADS = new AtomicInteger();

    private final BenchmarkJob job = BenchmarkJob.current();
    private final Client client = job.client();
    private final Rma rma = job.world().rma();
    private final Memory local = job.segment().memory();
    private final Memory array = Memory.of(new byte[BenchmarkJob.MAX_SIZE]);
    private final long there = job.world().segmentOf(BenchmarkJob.PEER).address();
    private final long myOwnPage = there + 4096L * (THREADS.getAndIncrement() % 64);

    @Benchmark
    public void put(Size size) {
        rma.put(BenchmarkJob.PEER, there, local, 0, size.bytes);
    }

    @Benchmark
    public void get(Size size) {
        rma.get(BenchmarkJob.PEER, there, local, 0, size.bytes);
    }

    @Benchmark
    public void putFromArray(Size size) {
        rma.put(BenchmarkJob.PEER, there, array, 0, size.bytes);
    }

    @Benchmark
    @OperationsPerInvocation(IN_FLIGHT)
    public void putImplicit(Size size) {
        for (int i = 0; i < IN_FLIGHT; i++) {
            rma.putNbi(BenchmarkJob.PEER, there, local, 0, size.bytes);
        }
        client.awaitNbi();
    }

    /** The same, for a caller that leaves its source alone until the puts are complete. */
    @Benchmark
    @OperationsPerInvocation(IN_FLIGHT)
    public void putImplicitDeferred(Size size) {
        for (int i = 0; i < IN_FLIGHT; i++) {
            rma.putNbi(BenchmarkJob.PEER, there, local, 0, size.bytes, LocalCompletion.DEFER);
        }
        client.awaitNbi();
    }

    /** Meant to run on several threads, each of which writes a cache line of its own. */
    @Benchmark
    public void putValue() {
        rma.putValue(BenchmarkJob.PEER, myOwnPage, 1, Long.BYTES);
    }
}
