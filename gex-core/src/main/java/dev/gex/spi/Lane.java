package dev.gex.spi;

/**
 * Requests and replies have separate resources. A blocked request polls both lanes, a blocked reply polls only
 * replies, and handling a reply sends nothing. So replies always drain, and no cycle of full queues can form.
 */
public enum Lane {
    REQUEST,
    REPLY
}
