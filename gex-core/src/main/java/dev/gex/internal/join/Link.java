package dev.gex.internal.join;

import dev.gex.internal.membership.ControlKind;
import dev.gex.internal.membership.ControlPacket;
import java.io.IOException;
import java.net.InetAddress;

/** One end of a connection of the join channel. It never blocks, and is used under the monitor of its {@link Station}. */
abstract class Link {
    /** The rank at the other end, once it has been admitted, or -1. */
    int rank = -1;

    interface Listener {
        void onMessage(Link from, ControlPacket message);

        /** Hears that the link is about to be closed. {@code cause} is a {@link java.net.SocketTimeoutException} for silence. */
        void onLost(Link link, IOException cause);
    }

    abstract InetAddress remoteHost();

    abstract void send(ControlPacket message);

    /** Sends what is queued, and then closes. The listener hears no more. */
    abstract void finish();

    final void finishWith(ControlPacket lastWords) {
        send(lastWords);
        finish();
    }

    final void refuse(String reason) {
        finishWith(ControlPacket.of(ControlKind.REFUSED, ControlPacket.ALL, 0, reason));
    }
}
