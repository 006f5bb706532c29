package dev.gex.run.host;

import dev.gex.run.protocol.ControlPacket;
import java.util.function.Consumer;

/** The ranks of one machine. */
public interface Host {
    Launch launch();

    /** Returns the words for one of these ranks in a message. */
    String nameOf(int rank);

    /** Says whether rank 0, if it is here, reads the launcher's input itself and needs no {@code INPUT}. */
    boolean sharesInput();

    /**
     * Starts the ranks. From then on {@code launcher} gets their packets, on any thread; the last two for each rank are
     * {@code ENDED} and {@code DRAINED}, even if it could not be started.
     */
    void start(Consumer<ControlPacket> launcher);

    /** Passes on a packet for all ranks, or for the host. Does not block, and keeps the order. */
    void send(ControlPacket packet);

    /** Kills whatever is left. */
    void close();
}
