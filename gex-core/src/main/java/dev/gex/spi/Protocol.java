package dev.gex.spi;

/** The one version of all that Gex's processes say to each other above the conduits, whose jars can differ from the core's. */
public final class Protocol {
    /**
     * Raise it with any change to a frame, an inbox, a set-up exchange or a control packet. Each control channel's
     * greeting and a job's first exchange carry it, so ranks that differ never get further.
     */
    public static final int VERSION = 9;

    private Protocol() {}
}
