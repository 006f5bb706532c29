package dev.gex.plugin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.Client;
import dev.gex.Gex;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class BootstrapPluginTest {
    /** Is installed for all tests, and recognises only the threads that this one has marked. */
    public static final class Marked implements BootstrapPlugin {
        static final ThreadLocal<Place> PLACE = new ThreadLocal<>();

        @Override
        public Optional<Place> find() {
            return Optional.ofNullable(PLACE.get());
        }
    }

    @Test
    void aPlainInitJoinsTheJobThatAPluginFinds() {
        AtomicInteger exchanges = new AtomicInteger();
        Marked.PLACE.set(new BootstrapPlugin.Place(0, 1, mine -> {
            exchanges.incrementAndGet();
            return List.of(mine);
        }));
        try (Client client = Gex.init("FOUND")) {
            assertThat(client.world().size()).isEqualTo(1);
            assertThat(exchanges).hasValue(2);
        } finally {
            Marked.PLACE.remove();
        }
    }
}
