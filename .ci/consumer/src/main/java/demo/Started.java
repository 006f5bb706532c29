package demo;

import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.Job;
import dev.gex.ReduceOp;

/** Starts a second process, which must find this class and Gex wherever this one has. */
public final class Started implements Gex.Program {
    public static void main(String[] args) {
        System.out.println("sum " + sumOfTwoProcesses());
    }

    static long sumOfTwoProcesses() {
        try (Job job = Gex.builder().startProcesses(2, Started.class)) {
            return job.client().world().collectives().allReduce(1L, ReduceOp.ADD);
        }
    }

    @Override
    public void run(Client client) {
        client.world().collectives().allReduce(2L, ReduceOp.ADD);
    }
}
