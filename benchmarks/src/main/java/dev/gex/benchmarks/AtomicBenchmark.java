package dev.gex.benchmarks;

import dev.gex.AtomicDomain;
import dev.gex.AtomicOp;
import dev.gex.DataType;
import java.util.EnumSet;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** Blocking atomics on one word on the peer, doing the same work as GASNet's {@code testfaddperf}. */
@State(Scope.Benchmark)
public class AtomicBenchmark extends JobState {
    private final BenchmarkJob job = BenchmarkJob.current();
    private final AtomicDomain domain =
            job.world().atomicDomain(DataType.I64, EnumSet.of(AtomicOp.FETCH_ADD, AtomicOp.FETCH_CAS));
    private final long there = job.world().segmentOf(BenchmarkJob.PEER).address();

    @Benchmark
    public void fetchAdd() {
        domain.fetchAdd(BenchmarkJob.PEER, there, 1L);
    }

    @Benchmark
    public void compareAndSwap() {
        domain.compareAndSwap(BenchmarkJob.PEER, there, 0, 0);
    }
}
