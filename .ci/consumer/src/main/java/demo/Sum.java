package demo;

import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.ReduceOp;
import dev.gex.Team;

public final class Sum {
    public static void main(String[] args) {
        try (Client client = Gex.init("SUM")) {
            Team world = client.world();
            long sum = world.collectives().allReduce(world.rank() + 1L, ReduceOp.ADD);
            if (world.rank() == 0) {
                System.out.println("sum " + sum);
            }
        }
    }
}
