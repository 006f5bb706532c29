package dev.gex.conduit.udp;

import dev.gex.spi.PairKeys;

/**
 * Gets the JDK's AES-GCM compiled. It uses the processor's instructions only after some thousands of calls, however long each
 * is, and until then runs at a hundredth of the speed. So the first long datagrams each bring many short calls with them. On
 * JDK 17 and 25, that cuts the time to seal and open the first 64 MB from 2 s to 0.2 s.
 */
final class CipherWarmUp {
    private static final int CALLS = 10_000;
    private static final int SHORT = 64;

    /** With this many, the warm-up calls take about as long as the datagram that triggers them. */
    private static final int BYTES_PER_CALL = 128;

    private static final int LONG = 4 << 10;

    private final byte[] plain = new byte[SHORT];
    private final byte[] sealed = new byte[SHORT + DatagramCipher.TAG];

    /** It is its own peer, with a key that protects nothing. */
    private final DatagramCipher cipher =
            new DatagramCipher(0, DatagramCipher.EPOCH_BITS, unused -> new byte[PairKeys.LENGTH]);

    private int calls;

    /** Hears that a datagram of this length is about to be sealed or opened. */
    void before(int length) {
        if (calls < CALLS && length >= LONG) {
            for (int end = calls + length / BYTES_PER_CALL; calls < end; calls++) {
                cipher.open(0, cipher.seal(0, plain, SHORT, sealed), sealed, sealed.length, plain);
            }
        }
    }
}
