package dev.gex.internal.rpc;

import dev.gex.Team;
import dev.gex.internal.client.RetriedCloseable;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The open services of one team, oldest first on every member. The team closes them when it is destroyed. */
final class ServiceEndpoints implements RetriedCloseable {
    private final Set<ServiceEndpoint> open = new LinkedHashSet<>();
    private long opened;

    static ServiceEndpoints of(Team team) {
        return team.attachment(ServiceEndpoints.class, unused -> new ServiceEndpoints());
    }

    /** Adds a service, and returns its serial number. */
    synchronized long add(ServiceEndpoint service) {
        open.add(service);
        return ++opened;
    }

    synchronized void remove(ServiceEndpoint service) {
        open.remove(service);
    }

    @Override
    public void close() {
        List<ServiceEndpoint> all;
        synchronized (this) {
            all = List.copyOf(open);
        }
        // A receiver may use an older service, so all deliver what they hold, newest first, before the oldest closes.
        for (int i = all.size() - 1; i >= 0; i--) {
            all.get(i).deliverAll();
        }
        all.forEach(service -> service.close("Team.destroy", () -> {}));
    }
}
