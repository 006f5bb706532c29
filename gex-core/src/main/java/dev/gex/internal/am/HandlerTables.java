package dev.gex.internal.am;

import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.Opcodes;
import dev.gex.spi.Lane;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A client's endpoints and their handlers, by index. Used under the dispatch lock. */
public final class HandlerTables {
    private final List<AmReceiver> receivers = new ArrayList<>();
    private @Nullable HandlerTable[] tables = new HandlerTable[1];
    private final BitSet taken = new BitSet();

    public HandlerTables(ClientContext context) {
        for (Lane lane : List.of(Lane.REQUEST, Lane.REPLY)) {
            AmReceiver receiver = new AmReceiver(context, this, lane);
            receivers.add(receiver);
            context.poller().serve(lane, Opcodes.FIRST_USER, receiver);
        }
    }

    /** Sets an endpoint's table, or with null takes it away. */
    public void set(int endpoint, @Nullable HandlerTable table) {
        if (endpoint >= tables.length) {
            tables = Arrays.copyOf(tables, 2 * endpoint);
        }
        tables[endpoint] = table;
        taken.set(endpoint, table != null);
        receivers.forEach(AmReceiver::forgetHandlers);
    }

    /** Returns the lowest index that no endpoint has, so that ranks which act alike get the same ones. */
    public int freeIndex() {
        return taken.nextClearBit(0);
    }

    public @Nullable HandlerTable find(int endpoint) {
        return endpoint < tables.length ? tables[endpoint] : null;
    }

    HandlerTable require(int endpoint) {
        return Objects.requireNonNull(find(endpoint));
    }
}
