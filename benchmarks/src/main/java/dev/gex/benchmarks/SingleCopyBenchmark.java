package dev.gex.benchmarks;

import dev.gex.Endpoint;
import dev.gex.LocalCompletion;
import dev.gex.Memory;
import dev.gex.Rma;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/**
 * Put and get on a neighbour's segment of user memory. {@code GEX_RMA_SINGLE_COPY=1} makes each transfer a single copy
 * by the kernel, and {@code GEX_RMA_SINGLE_COPY=0} makes it two copies through the inbox.
 */
@State(Scope.Thread)
public class SingleCopyBenchmark extends JobState {
    private static final int IN_FLIGHT = 16;

    private final BenchmarkJob job = BenchmarkJob.current();
    private final Memory local = job.segment().memory();
    private final Rma rma;
    private final long there;

    public SingleCopyBenchmark() {
        job.everywhere(mine -> {
            Endpoint endpoint = mine.client().createEndpoint();
            endpoint.bind(mine.client().createSegment(Memory.allocate(BenchmarkJob.MAX_SIZE)));
            mine.world().publish(endpoint);
            return () -> {};
        });
        rma = job.client().endpoint().pair(1).rma();
        there = job.client().endpoint().pair(1).segmentOf(BenchmarkJob.PEER).address();
    }

    @Benchmark
    public void put(Size size) {
        rma.put(BenchmarkJob.PEER, there, local, 0, size.bytes);
    }

    @Benchmark
    public void get(Size size) {
        rma.get(BenchmarkJob.PEER, there, local, 0, size.bytes);
    }

    @Benchmark
    @OperationsPerInvocation(IN_FLIGHT)
    public void putImplicit(Size size) {
        for (int i = 0; i < IN_FLIGHT; i++) {
            rma.putNbi(BenchmarkJob.PEER, there, local, 0, size.bytes, LocalCompletion.DEFER);
        }
        job.client().awaitNbi();
    }
}
