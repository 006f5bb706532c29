package dev.gex.internal.rma;

import dev.gex.internal.progress.ProgressEngine;

/** Which put or get call the user made: its direction, and how it completes. */
public enum RmaVariant {
    PUT("put", true, false),
    PUT_NB("putNb", true, false),
    PUT_NBI("putNbi", true, true),
    PUT_VALUE("putValue", true, false),
    PUT_VALUE_NB("putValueNb", true, false),
    PUT_VALUE_NBI("putValueNbi", true, true),
    TRY_PUT_NB("tryPutNb", true, false),
    TRY_PUT_NBI("tryPutNbi", true, true),
    GET("get", false, false),
    GET_NB("getNb", false, false),
    GET_NBI("getNbi", false, true),
    GET_VALUE("getValue", false, false),
    TRY_GET_NB("tryGetNb", false, false),
    TRY_GET_NBI("tryGetNbi", false, true);

    /** What errors call it. */
    public final String operation;

    /** What they call it if it is made on a plan of pieces. */
    public final String planOperation;

    public final boolean put;
    public final boolean implicit;
    /** Whether it does nothing unless it can start at once. */
    public final boolean isTry;

    /** Whether it returns only when the transfer is complete. */
    public final boolean isBlocking;

    RmaVariant(String operation, boolean put, boolean implicit) {
        this.operation = operation;
        this.planOperation = "vis " + operation;
        this.put = put;
        this.implicit = implicit;
        this.isTry = operation.startsWith("try");
        this.isBlocking = !operation.contains("Nb");
    }

    /** Throws unless the calling thread may make this call now. */
    public void checkAllowed(ProgressEngine engine, String name) {
        if (isBlocking) {
            engine.checkCanCommunicate(name);
        } else {
            engine.checkCanStart(name);
        }
    }
}
