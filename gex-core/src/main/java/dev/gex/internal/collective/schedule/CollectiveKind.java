package dev.gex.internal.collective.schedule;

/** What a collective does. The ordinal goes on the wire. */
public enum CollectiveKind {
    /** Not a collective: marks the result of comparing two headers that differ. */
    CONFLICT("conflict"),
    BARRIER("barrier"),
    BROADCAST("broadcast"),
    REDUCE("reduce"),
    ALL_REDUCE("allReduce"),
    REDUCE_SCATTER("reduceScatter"),
    SCAN("scan"),
    EXCLUSIVE_SCAN("exclusiveScan"),
    GATHER("gather"),
    SCATTER("scatter"),
    ALL_GATHER("allGather"),
    ALL_TO_ALL("allToAll"),
    UNEVEN_ALL_TO_ALL("allToAll"),
    /** Either round of an all-gather of any sizes, made for a call whose name is in the signature. */
    EXCHANGE("exchange");

    private final String call;

    CollectiveKind(String call) {
        this.call = call;
    }

    /** Returns the name of the user's call. */
    public String call() {
        return call;
    }
}
