package dev.gex.benchmarks;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** Collectives on the world team, back to back. */
@State(Scope.Benchmark)
public class CollectiveBenchmark {
    private static final int BATCH = 2_000;

    private final Job job = Job.current();
    private final Job.Routine barriers = job.everywhere(each -> each.world()::barrier);

    @Benchmark
    @OperationsPerInvocation(BATCH)
    public void barrier() {
        barriers.repeat(BATCH);
    }
}
