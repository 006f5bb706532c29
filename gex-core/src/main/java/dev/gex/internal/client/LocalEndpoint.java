package dev.gex.internal.client;

import dev.gex.Client;
import dev.gex.Endpoint;
import dev.gex.Handler;
import dev.gex.HandlerSpec;
import dev.gex.Peers;
import dev.gex.Segment;
import dev.gex.internal.am.HandlerTable;
import dev.gex.internal.clientdata.WithClientData;
import dev.gex.internal.group.Group;
import dev.gex.internal.progress.ProgressEngine;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** The endpoint that users hold. */
final class LocalEndpoint extends WithClientData implements Endpoint {
    private static final HandlerSpec UNNAMED = HandlerSpec.named("unnamed");

    private final LocalClient client;
    private final Services services;
    private final ProgressEngine engine;
    private final int index;
    private final HandlerTable handlers;

    /** Not under the engine's lock, which the holder of a handler-safe lock may not wait for. */
    private final Map<Integer, LocalPeers> pairs = new ConcurrentHashMap<>();

    /** Guarded by the engine's lock. */
    private int teams;

    private volatile boolean destroyed;

    /** Called under the engine's lock. */
    LocalEndpoint(LocalClient client) {
        this.client = client;
        this.services = client.services();
        this.engine = services.context().engine();
        this.index = services.handlers().freeIndex();
        if (index == MAX_ENDPOINTS) {
            throw new IllegalStateException(engine.state()
                    .message("createEndpoint", "a client can have %d endpoints".formatted(MAX_ENDPOINTS)));
        }
        this.handlers = new HandlerTable(this, engine.state());
        services.handlers().set(index, handlers);
    }

    @Override
    public int register(Handler handler) {
        return register(UNNAMED, handler);
    }

    @Override
    public int register(HandlerSpec spec, Handler handler) {
        return engine.lockedGet(() -> {
            check("register");
            return handlers.register(spec, handler);
        });
    }

    @Override
    public int index() {
        return index;
    }

    @Override
    public Client client() {
        return client;
    }

    @Override
    public void bind(Segment segment) {
        engine.locked(() -> {
            check("bind");
            services.segments().bind("bind", index, segment);
        });
    }

    @Override
    public Optional<Segment> segment() {
        return Optional.ofNullable(destroyed ? null : services.segments().boundTo(index));
    }

    @Override
    public Peers pair(int remoteIndex) {
        if (remoteIndex < 0 || remoteIndex >= MAX_ENDPOINTS) {
            throw new IllegalArgumentException(engine.state()
                    .message("pair", "endpoint %d is outside 0 to %d".formatted(remoteIndex, MAX_ENDPOINTS - 1)));
        }
        int jobSize = services.context().topology().size();
        checkQuery("pair");
        Peers pair = pairs.computeIfAbsent(
                remoteIndex,
                unused -> new LocalPeers(this, new Group(engine.state().rank(), jobSize, index, remoteIndex)));
        // Last, so that a destroy on another thread either finds the pair or is noticed here.
        checkAlive("pair");
        return pair;
    }

    @Override
    public void destroy() {
        engine.checkCanCommunicate("destroy");
        engine.locked(() -> {
            check("destroy");
            if (teams > 0 || services.segments().boundTo(index) != null) {
                throw new IllegalStateException(engine.state()
                        .message(
                                "destroy",
                                "endpoint %d still has %s".formatted(index, teams > 0 ? "a team" : "a segment")));
            }
            destroyed = true;
            pairs.values().forEach(LocalPeers::invalidate);
            services.handlers().set(index, null);
        });
    }

    Services services() {
        return services;
    }

    /** Counts a team that this endpoint has joined or, with -1, left. */
    void countTeam(int change) {
        engine.locked(() -> teams += change);
    }

    void check(String operation) {
        engine.state().check(operation);
        checkAlive(operation);
    }

    /** Throws if the client has closed, but not in a handler: a closing rank still runs those, and they may still ask. */
    void checkQuery(String operation) {
        if (!engine.isRestricted()) {
            engine.state().check(operation);
        }
    }

    private void checkAlive(String operation) {
        if (destroyed) {
            throw new IllegalStateException(
                    engine.state().message(operation, "endpoint " + index + " has been destroyed"));
        }
    }

    @Override
    public String toString() {
        return "Endpoint[%d of rank %d]".formatted(index, engine.state().rank());
    }
}
