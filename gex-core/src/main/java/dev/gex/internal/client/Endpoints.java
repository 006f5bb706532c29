package dev.gex.internal.client;

import dev.gex.Endpoint;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One client's endpoints, by index. Used under the engine's lock. */
final class Endpoints {
    private final List<@Nullable LocalEndpoint> byIndex = new ArrayList<>();
    private final BitSet free = new BitSet();

    /** Makes an endpoint with the lowest free index, so that ranks which act alike get the same ones. */
    LocalEndpoint create(LocalClient client) {
        int index = free.nextSetBit(0);
        if (index < 0) {
            if (byIndex.size() == Endpoint.MAX_ENDPOINTS) {
                throw new IllegalStateException(client.services()
                        .context()
                        .state()
                        .message("createEndpoint", "a client can have %d endpoints".formatted(Endpoint.MAX_ENDPOINTS)));
            }
            index = byIndex.size();
            byIndex.add(null);
        }
        LocalEndpoint endpoint = new LocalEndpoint(client, index);
        byIndex.set(index, endpoint);
        free.clear(index);
        return endpoint;
    }

    @Nullable
    LocalEndpoint find(int index) {
        return index >= 0 && index < byIndex.size() ? byIndex.get(index) : null;
    }

    void remove(int index) {
        byIndex.set(index, null);
        free.set(index);
    }
}
