package dev.gex.legacy;

import dev.gex.Event;

/** A value that {@code gasnet_get_nb_val} is fetching. */
@SuppressWarnings("checkstyle:TypeName")
public final class gasnet_valget_handle_t {
    private final Event arrival;
    private final long[] value;

    gasnet_valget_handle_t(Event arrival, long[] value) {
        this.arrival = arrival;
        this.value = value;
    }

    long await() {
        arrival.await();
        return value[0];
    }
}
