package dev.gex.internal.port;

import dev.gex.Team;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The open ports of one team, oldest first on every member. The team closes them when it is destroyed. */
final class Ports implements AutoCloseable {
    private final Set<Port> open = new LinkedHashSet<>();
    private final Set<Port> watched;
    private long opened;

    /** A failure listener cannot be taken back, so each client has one for all of its ports. */
    private static final class Watch {
        final Set<Port> ports = ConcurrentHashMap.newKeySet();

        Watch(Team world) {
            world.endpoint().client().onPeerFailure(failure -> ports.forEach(port -> port.mourn(failure)));
        }
    }

    private Ports(Watch watch) {
        this.watched = watch.ports;
    }

    static Ports of(Team team) {
        Watch watch = team.endpoint().client().world().attachment(Watch.class, Watch::new);
        return team.attachment(Ports.class, unused -> new Ports(watch));
    }

    /** Adds a port, and returns its serial. */
    synchronized long add(Port port) {
        open.add(port);
        watched.add(port);
        return ++opened;
    }

    synchronized void remove(Port port) {
        open.remove(port);
        watched.remove(port);
    }

    @Override
    public void close() {
        List<Port> all;
        synchronized (this) {
            all = List.copyOf(open);
        }
        all.forEach(port -> port.close("Team.destroy", () -> {}));
    }
}
