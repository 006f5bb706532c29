package dev.gex.conduit.ofi;

import dev.gex.GexException;
import dev.gex.spi.Protocol;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** What a rank tells the others at start-up: the packets' version, its provider, its atomics and its endpoint's name. */
final class OfiAddress {
    private static final int ATOMICS = Integer.BYTES;
    private static final int PROVIDER_LENGTH = ATOMICS + Long.BYTES;
    private static final int PROVIDER = PROVIDER_LENGTH + Integer.BYTES;

    private OfiAddress() {}

    static byte[] write(String provider, long atomics, byte[] name) {
        byte[] text = provider.getBytes(StandardCharsets.UTF_8);
        return ByteBuffer.allocate(PROVIDER + text.length + name.length)
                .putInt(Protocol.VERSION)
                .putLong(atomics)
                .putInt(text.length)
                .put(text)
                .put(name)
                .array();
    }

    /** Throws unless the owner of this address can talk to a rank on {@code provider}. */
    static void check(byte[] address, int rank, String provider) {
        ByteBuffer buffer = ByteBuffer.wrap(address);
        if (address.length < PROVIDER || buffer.getInt(0) != Protocol.VERSION) {
            throw new GexException("rank %d runs another version of conduit-ofi".formatted(rank));
        }
        String theirs = new String(address, PROVIDER, buffer.getInt(PROVIDER_LENGTH), StandardCharsets.UTF_8);
        if (!theirs.equals(provider)) {
            throw new GexException(("rank %d uses libfabric's %s, and this one %s; name one provider for all in"
                            + " GEX_OFI_PROVIDER, and one network in GEX_NET_INTERFACE")
                    .formatted(rank, theirs, provider));
        }
    }

    static long atomics(byte[] address) {
        return ByteBuffer.wrap(address).getLong(ATOMICS);
    }

    static byte[] name(byte[] address) {
        ByteBuffer buffer = ByteBuffer.wrap(address);
        buffer.position(PROVIDER + buffer.getInt(PROVIDER_LENGTH));
        byte[] name = new byte[buffer.remaining()];
        buffer.get(name);
        return name;
    }
}
