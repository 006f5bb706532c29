package dev.gex.benchmarks;

import dev.gex.LocalCompletion;
import dev.gex.Memory;
import dev.gex.Rma;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** A column of 4,096 words, as one strided transfer and as a put for each word. */
@State(Scope.Benchmark)
public class StridedBenchmark extends JobState {
    private static final int PIECES = 4096;
    private static final int STRIDE = 64;

    private final BenchmarkJob job = BenchmarkJob.current();
    private final Rma rma = job.world().rma();
    private final Memory local = job.segment().memory();
    private final long there = job.world().segmentOf(BenchmarkJob.PEER).address();
    private final long[] remoteStrides = {STRIDE};
    private final long[] localStrides = {Long.BYTES};
    private final long[] counts = {PIECES};

    @Benchmark
    public void put() {
        job.world()
                .vis()
                .strided(BenchmarkJob.PEER, there, remoteStrides, local, 0, localStrides, Long.BYTES, counts)
                .put();
    }

    @Benchmark
    public void get() {
        job.world()
                .vis()
                .strided(BenchmarkJob.PEER, there, remoteStrides, local, 0, localStrides, Long.BYTES, counts)
                .get();
    }

    @Benchmark
    public void putPerPiece() {
        for (long i = 0; i < PIECES; i++) {
            rma.putNbi(BenchmarkJob.PEER, there + STRIDE * i, local, Long.BYTES * i, Long.BYTES, LocalCompletion.DEFER);
        }
        job.client().awaitNbi();
    }
}
