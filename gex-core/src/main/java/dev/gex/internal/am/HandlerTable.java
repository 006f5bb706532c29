package dev.gex.internal.am;

import dev.gex.ActiveMessages;
import dev.gex.Endpoint;
import dev.gex.Handler;
import dev.gex.HandlerSpec;
import dev.gex.MessageKind;
import dev.gex.internal.progress.Health;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One endpoint's handlers. Used under the engine's lock. */
public final class HandlerTable {
    private static final int SIZE = HandlerSpec.MAX_INDEX - HandlerSpec.MIN_INDEX + 1;

    private final Endpoint endpoint;
    private final Health health;
    private final @Nullable Entry[] entries = new Entry[SIZE];

    /** A registration. {@code unrestricted} spares the common handler a check on each message. */
    record Entry(Handler handler, HandlerSpec spec, boolean unrestricted) {}

    public HandlerTable(Endpoint endpoint, Health health) {
        this.endpoint = endpoint;
        this.health = health;
    }

    public int register(HandlerSpec spec, Handler handler) {
        Objects.requireNonNull(handler, "handler");
        int index = spec.index().orElseGet(this::highestFree);
        Entry taken = at(index);
        if (taken != null) {
            throw new IllegalStateException(health.message(
                    "register",
                    "index %d, wanted for '%s', is taken by '%s'"
                            .formatted(index, spec.name(), taken.spec().name())));
        }
        entries[index - HandlerSpec.MIN_INDEX] = new Entry(handler, spec.at(index), acceptsAll(spec));
        return index;
    }

    Endpoint endpoint() {
        return endpoint;
    }

    @Nullable
    Entry at(int index) {
        return entries[index - HandlerSpec.MIN_INDEX];
    }

    HandlerSpec specAt(int index) {
        return Objects.requireNonNull(at(index)).spec();
    }

    private int highestFree() {
        for (int index = HandlerSpec.MAX_INDEX; index >= HandlerSpec.MIN_INDEX; index--) {
            if (at(index) == null) {
                return index;
            }
        }
        throw new IllegalStateException(health.message("register", "all %d handler indices are taken".formatted(SIZE)));
    }

    private static boolean acceptsAll(HandlerSpec spec) {
        for (MessageKind kind : MessageKind.values()) {
            if (!spec.accepts(kind, true, 0) || !spec.accepts(kind, false, ActiveMessages.MAX_ARGS)) {
                return false;
            }
        }
        return true;
    }
}
