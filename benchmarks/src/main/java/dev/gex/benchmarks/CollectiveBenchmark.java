package dev.gex.benchmarks;

import dev.gex.Collectives;
import dev.gex.DataType;
import dev.gex.Memory;
import dev.gex.ReduceOp;
import dev.gex.Reduction;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Collectives on the world team, back to back, in batches that hide the cost of telling the other ranks to start. */
@State(Scope.Benchmark)
public class CollectiveBenchmark extends JobState {
    private static final int BATCH = 2_000;
    private static final int SIZED_BATCH = 32;

    private final BenchmarkJob job = BenchmarkJob.current();
    private final BenchmarkJob.Routine barriers = job.everywhere(each -> each.world()::barrier);
    private final BenchmarkJob.Routine sums = job.everywhere(each -> {
        Collectives collectives = each.world().collectives();
        return () -> collectives.allReduce(1L, ReduceOp.ADD);
    });

    /** The routines for one size. */
    @State(Scope.Benchmark)
    public static class Sized {
        private BenchmarkJob.@Nullable Routine broadcasts;
        private BenchmarkJob.@Nullable Routine sums;

        @Setup
        public void prepare(Size size) {
            int bytes = size.bytes;
            broadcasts = BenchmarkJob.current().everywhere(each -> {
                Memory data = each.segment().memory().slice(0, bytes);
                return () -> each.world().collectives().broadcast(0, data);
            });
            sums = BenchmarkJob.current().everywhere(each -> {
                Memory source = each.segment().memory().slice(0, bytes);
                Memory destination = each.segment().memory().slice(BenchmarkJob.MAX_SIZE, bytes);
                Reduction sum = Reduction.of(DataType.I64, ReduceOp.ADD);
                return () -> each.world().collectives().allReduce(source, destination, sum);
            });
        }
    }

    @Benchmark
    @OperationsPerInvocation(BATCH)
    public void barrier() {
        barriers.repeat(BATCH);
    }

    @Benchmark
    @OperationsPerInvocation(BATCH)
    public void allReduceOne() {
        sums.repeat(BATCH);
    }

    @Benchmark
    @OperationsPerInvocation(SIZED_BATCH)
    public void broadcast(Sized sized) {
        Objects.requireNonNull(sized.broadcasts).repeat(SIZED_BATCH);
    }

    @Benchmark
    @OperationsPerInvocation(SIZED_BATCH)
    public void allReduce(Sized sized) {
        Objects.requireNonNull(sized.sums).repeat(SIZED_BATCH);
    }
}
