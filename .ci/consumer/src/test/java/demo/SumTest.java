package demo;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.gex.Gex;
import dev.gex.ReduceOp;
import org.junit.jupiter.api.Test;

class SumTest {
    @Test
    void fourRanksAgreeOnASum() {
        Gex.run(4, client -> {
            long mine = client.world().rank() + 1;
            assertEquals(10, client.world().collectives().allReduce(mine, ReduceOp.ADD));
        });
    }
}
