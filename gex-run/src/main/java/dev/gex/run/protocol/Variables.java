package dev.gex.run.protocol;

import dev.gex.spi.Settings;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;

/** How a rank finds its place in the job: the environment variables that it is given, and its host's address. */
public final class Variables {
    public static final String RANK = Settings.LAUNCHER_PREFIX + "RANK";
    public static final String SIZE = Settings.LAUNCHER_PREFIX + "SIZE";

    /** The loopback port at which the rank's host listens. */
    public static final String PORT = Settings.LAUNCHER_PREFIX + "PORT";

    /**
     * The job's secret. It is passed in the environment, which only the process's owner can read, and never on a
     * command line, which any user can.
     */
    public static final String SECRET = Settings.LAUNCHER_PREFIX + "SECRET";

    private Variables() {}

    /** Returns where a rank's host listens. Fixed, since JVMs may differ in which loopback address they prefer. */
    public static InetSocketAddress loopback(int port) throws UnknownHostException {
        return new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), port);
    }
}
