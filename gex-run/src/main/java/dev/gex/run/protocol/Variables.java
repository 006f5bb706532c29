package dev.gex.run.protocol;

import dev.gex.spi.Settings;

/** The environment variables that give a rank its place in the job. */
public final class Variables {
    public static final String RANK = Settings.LAUNCHER_PREFIX + "RANK";
    public static final String SIZE = Settings.LAUNCHER_PREFIX + "SIZE";

    /** The loopback port at which the rank's host listens. */
    public static final String PORT = Settings.LAUNCHER_PREFIX + "PORT";

    /** Travels in the environment, which only its owner can read, and never on a command line, which all can. */
    public static final String SECRET = Settings.LAUNCHER_PREFIX + "SECRET";

    private Variables() {}
}
