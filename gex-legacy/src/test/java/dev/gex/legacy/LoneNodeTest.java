package dev.gex.legacy;

import static dev.gex.legacy.Gasnet.*;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** Makes this JVM a job of one node, which can be done only once. All else is in the conformance suite. */
class LoneNodeTest {
    @Test
    void anInitThatLosesARaceLeavesTheWinnerToAttach() {
        Phaser together = new Phaser(2);
        Supplier<Integer> init = () -> {
            together.arriveAndAwaitAdvance();
            return gasnet_init(null);
        };
        CompletableFuture<Integer> rival = CompletableFuture.supplyAsync(init, task -> new Thread(task).start());
        assertThat(new int[] {init.get(), rival.join()}).containsExactlyInAnyOrder(GASNET_OK, GASNET_ERR_NOT_INIT);

        assertThat(gasnet_attach(null, 0, 0, 0)).isEqualTo(GASNET_OK);
        gasnet_seginfo_t[] segments = {new gasnet_seginfo_t()};
        assertThat(gasnet_getSegmentInfo(segments, 1)).isEqualTo(GASNET_OK);
        assertThat(segments[0].size).isEqualTo(GASNET_PAGESIZE);
        gasnet_QueryGexObjects().client().close();
    }
}
