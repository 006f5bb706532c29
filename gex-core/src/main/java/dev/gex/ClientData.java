package dev.gex;

import org.jspecify.annotations.Nullable;

/** An object with a slot for one value of yours, which Gex never looks at. Corresponds to {@code gex_*_SetCData}. */
public interface ClientData {
    /** Returns the value, which is null at first. */
    @Nullable
    Object clientData();

    /** Sets the value. */
    void setClientData(@Nullable Object value);
}
