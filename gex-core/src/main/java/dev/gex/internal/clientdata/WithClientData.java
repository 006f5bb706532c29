package dev.gex.internal.clientdata;

import dev.gex.ClientData;
import org.jspecify.annotations.Nullable;

/** The slot for the user's data in a client, an endpoint, a team, a segment or an atomic domain. */
public abstract class WithClientData implements ClientData {
    private volatile @Nullable Object data;

    @Override
    public final @Nullable Object clientData() {
        return data;
    }

    @Override
    public final void setClientData(@Nullable Object value) {
        data = value;
    }
}
