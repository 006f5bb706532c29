package dev.gex.internal.vis;

/** The user's call on a plan. */
enum Call {
    PUT("put", true, false, true),
    PUT_NB("putNb", true, false, true),
    PUT_NBI("putNbi", true, true, true),
    TRY_PUT_NB("tryPutNb", true, false, false),
    TRY_PUT_NBI("tryPutNbi", true, true, false),
    GET("get", false, false, true),
    GET_NB("getNb", false, false, true),
    GET_NBI("getNbi", false, true, true),
    TRY_GET_NB("tryGetNb", false, false, false),
    TRY_GET_NBI("tryGetNbi", false, true, false);

    final String operation;
    final boolean put;
    final boolean implicit;
    final boolean mayWait;

    Call(String method, boolean put, boolean implicit, boolean mayWait) {
        this.operation = "vis " + method;
        this.put = put;
        this.implicit = implicit;
        this.mayWait = mayWait;
    }
}
