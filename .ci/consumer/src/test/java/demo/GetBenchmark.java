package demo;

import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.Job;
import dev.gex.Rma;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

@State(Scope.Benchmark)
public class GetBenchmark {
    private Job job;
    private Rma rma;
    private long address;

    public static class Peer implements Gex.Program {
        @Override
        public void run(Client client) {
            client.world().attach(4096);
        }
    }

    @Setup
    public void start() {
        job = Gex.builder().startProcesses(2, Peer.class);
        job.client().world().attach(4096);
        rma = job.client().world().rma();
        address = job.client().world().segmentOf(1).address();
    }

    @TearDown
    public void stop() {
        job.close();
    }

    @Benchmark
    public long get() {
        return rma.getValue(1, address, 8);
    }
}
