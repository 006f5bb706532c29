package dev.gex.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.Gex;
import dev.gex.GexException;
import dev.gex.Team;
import dev.gex.window.Window;
import dev.gex.window.Windows;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

class InterruptedDestroyTest {
    @Test
    void theNextDestroyFreesTheWindowsThatAnInterruptedOneHasLeft() {
        CountDownLatch interruptThrown = new CountDownLatch(1);
        Gex.run(2, client -> {
            Team team = client.world().split(0, 0).orElseThrow();
            Windows windows = Windows.of(team);
            Window window = Window.allocate(team, 64);
            // This is closed just before the windows. Rank 1 stays here, so that rank 0 has to wait for it.
            AutoCloseable cue = team.rank() == 0 ? Thread.currentThread()::interrupt : interruptThrown::await;
            team.attachment(AutoCloseable.class, unused -> cue);

            assertThatThrownBy(team::destroy).isInstanceOf(GexException.class).hasMessageContaining("interrupted");
            Thread.interrupted();
            interruptThrown.countDown();
            assertThat(windows.live()).containsExactly(window);

            team.destroy();
            assertThat(windows.live()).isEmpty();
            assertThatThrownBy(window::free).hasMessageContaining("has been freed");
        });
    }

    @Test
    void aShrinkThatIsRepeatedAfterAnInterruptHearsThatAMemberHasClosed() {
        Gex.run(2, client -> {
            if (client.world().rank() == 0) {
                Thread.currentThread().interrupt();
                assertThatThrownBy(client.world()::shrink).hasMessageContaining("interrupted");
                assertThat(Thread.interrupted()).isTrue();
                assertThatThrownBy(client.world()::shrink).hasMessageContaining("rank 1 has begun to close");
            }
        });
    }
}
