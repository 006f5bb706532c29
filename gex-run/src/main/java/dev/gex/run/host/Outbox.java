package dev.gex.run.host;

import dev.gex.run.protocol.Channel;
import dev.gex.run.protocol.Daemons;
import dev.gex.run.protocol.Packet;
import java.io.IOException;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** Packets for a process that may be stopped, or not yet connected. Neither must hold up the launcher. */
final class Outbox {
    private final BlockingQueue<Packet> packets = new LinkedBlockingQueue<>();

    void add(Packet packet) {
        packets.add(packet);
    }

    void deliverTo(Channel channel) {
        Daemons.start("gexrun-outbox", () -> {
            try {
                while (true) {
                    channel.send(packets.take());
                }
            } catch (IOException e) {
                // The receiver has ended, which is reported by whoever waits for its process.
            }
        });
    }
}
