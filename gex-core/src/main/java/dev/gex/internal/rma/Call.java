package dev.gex.internal.rma;

/** The user's put or get, contiguous or not, as far as the slow path cares. */
public enum Call {
    PUT("put", true, false, true),
    PUT_NB("putNb", true, false, true),
    PUT_NBI("putNbi", true, true, true),
    PUT_VALUE("putValue", true, false, true),
    PUT_VALUE_NB("putValueNb", true, false, true),
    PUT_VALUE_NBI("putValueNbi", true, true, true),
    TRY_PUT_NB("tryPutNb", true, false, false),
    TRY_PUT_NBI("tryPutNbi", true, true, false),
    GET("get", false, false, true),
    GET_NB("getNb", false, false, true),
    GET_NBI("getNbi", false, true, true),
    GET_VALUE("getValue", false, false, true),
    TRY_GET_NB("tryGetNb", false, false, false),
    TRY_GET_NBI("tryGetNbi", false, true, false);

    /** What errors call it. */
    public final String operation;

    /** What they call it if it is made on a plan of pieces. */
    public final String planOperation;

    public final boolean put;
    public final boolean implicit;
    public final boolean mayWait;

    Call(String operation, boolean put, boolean implicit, boolean mayWait) {
        this.operation = operation;
        this.planOperation = "vis " + operation;
        this.put = put;
        this.implicit = implicit;
        this.mayWait = mayWait;
    }
}
