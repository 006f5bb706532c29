package dev.gex.plugin;

import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Map;

/** A conduit from outside Gex. A job uses it between ranks that share no memory, if its {@code conduit} setting names it. */
public interface ConduitPlugin {
    /** Returns the name for the {@code conduit} setting, in lower-case letters and digits. */
    String name();

    /**
     * Returns this conduit's settings with their defaults. For a conduit {@code tcp}, the key {@code buffer.size} becomes the
     * builder option {@code tcp.buffer.size}, the property {@code gex.tcp.buffer.size} and the variable
     * {@code GEX_TCP_BUFFER_SIZE}.
     */
    default Map<String, String> settings() {
        return Map.of();
    }

    /** Opens one rank's end. If this throws, {@code Gex.init} fails on every rank with the cause. */
    FrameTransport open(Context context) throws IOException;

    /** What a conduit knows of its job. Any thread may use it. */
    interface Context {
        /** Returns this rank's number in the job. */
        int rank();

        /** Returns the number of ranks in the job. */
        int size();

        /** Returns a random number that all ranks of this job share, with which to tell its traffic from strays. */
        long key();

        /** Returns the address to bind: loopback if all ranks can meet there, and otherwise as {@code net.interface} says. */
        InetAddress localAddress();

        /** Returns for how long a rank may leave traffic unanswered, or zero for ever. */
        Duration peerTimeout();

        /** Returns the value of one of the conduit's {@linkplain ConduitPlugin#settings settings}, by its key. */
        String setting(String key);

        /**
         * Reports a link that has been given up. The job then fails one of its two ends.
         *
         * @param reason completes the sentence "rank 3 ..."
         */
        void unreachable(int rank, String reason);
    }
}
