package dev.gex.legacy;

import dev.gex.Client;
import dev.gex.Endpoint;
import dev.gex.Segment;
import dev.gex.Team;
import org.jspecify.annotations.Nullable;

/** The core's objects behind the GASNet-1 calls. */
public final class GexObjects {
    private final Client client;

    GexObjects(Client client) {
        this.client = client;
    }

    /** Returns the process's one client. */
    public Client client() {
        return client;
    }

    /** Returns the client's first endpoint, which has the handler table. */
    public Endpoint endpoint() {
        return client.endpoint();
    }

    /** Returns the world team, whose ranks are the node indices. */
    public Team team() {
        return client.world();
    }

    /** Returns that endpoint's segment. It is null until one has been attached. */
    public @Nullable Segment segment() {
        return client.endpoint().segment().orElse(null);
    }
}
