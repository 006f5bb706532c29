package dev.gex.internal.clientdata;

import dev.gex.ClientData;
import org.jspecify.annotations.Nullable;

/** The slot that each of the objects that users hold has for them. */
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
