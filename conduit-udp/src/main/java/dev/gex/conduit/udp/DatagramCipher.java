package dev.gex.conduit.udp;

import dev.gex.GexException;
import dev.gex.spi.PairKeys;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.function.IntFunction;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Authenticated encryption of one rank's datagrams, with AES-256-GCM.
 *
 * <p>Each direction between two ranks has its own key, derived from the secret that the two have agreed on, so the key
 * authenticates the source. The nonce is a counter that rises with every datagram, retransmissions included, so none is used
 * twice. A counter that has been seen, or is too old to tell, is a replay.
 */
// Its buffer is a whole array, and a key is never copied.
@SuppressWarnings({"ByteBufferBackingArray", "ReferenceEquality"})
final class DatagramCipher {
    /** The bytes that sealing adds. */
    static final int TAG = 16;

    /** What {@link #open} returns for a datagram that it drops. */
    static final int FORGED = -1;

    static final int REPLAYED = -2;

    /** The key changes after 2 to this power of datagrams. That is at most 256 GiB, and TLS allows one key 360. */
    static final int EPOCH_BITS = 22;

    private static final int NONCE = 12;
    private static final int REPLAY_WINDOW = 256;

    private final int rank;
    private final int epochBits;
    private final IntFunction<byte[]> agreement;
    private final Int2ObjectHashMap<Peer> peers = new Int2ObjectHashMap<>();
    private final ByteBuffer nonce = ByteBuffer.allocate(NONCE);

    // One cipher for each way, since each keeps the schedule of the key that it used last.
    private final Cipher encryptor;
    private final Cipher decryptor;

    // What the ciphers have been set up for, and not yet used on.
    private @Nullable Peer sealsFor;
    private @Nullable EpochKey opensWith;
    private long opensCounter;

    private static final class Peer {
        final byte[] secret;

        @Nullable
        EpochKey outbound;

        @Nullable
        EpochKey inbound;

        long sent;
        long highest;

        /** The counters received, each at its remainder. The first is 1. */
        long[] seen = {};

        Peer(byte[] secret) {
            this.secret = secret;
        }
    }

    private record EpochKey(long epoch, SecretKeySpec key) {}

    /** Makes a cipher that asks {@code agreement}, once for each other rank, for the secret that the two share. */
    DatagramCipher(int rank, int epochBits, IntFunction<byte[]> agreement) {
        this.rank = rank;
        this.epochBits = epochBits;
        this.agreement = agreement;
        try {
            encryptor = Cipher.getInstance("AES/GCM/NoPadding");
            decryptor = Cipher.getInstance("AES/GCM/NoPadding");
        } catch (GeneralSecurityException e) {
            throw unavailable(e);
        }
    }

    /** Encrypts the first bytes of {@code plain} for a rank, and returns the counter that it needs to open them. */
    long seal(int target, byte[] plain, int length, byte[] sealed) {
        Peer peer = peer(target);
        long counter = ++peer.sent;
        try {
            if (sealsFor != peer) {
                initEncryptor(peer, target, counter);
            }
            sealsFor = null;
            encryptor.doFinal(plain, 0, length, sealed, 0);
        } catch (GeneralSecurityException e) {
            throw unavailable(e);
        }
        return counter;
    }

    /** Sets both ciphers up for the next datagrams to and from a rank, so that a round trip need not wait for that. It saves about 0.7 of 2.5 µs. */
    void prepareFor(int other) {
        Peer peer = peer(other);
        try {
            if (sealsFor != peer) {
                initEncryptor(peer, other, peer.sent + 1);
                finishSetUp(encryptor);
                sealsFor = peer;
            }
            EpochKey key = peer.inbound;
            if (key != null && (opensWith != key || opensCounter != peer.highest + 1)) {
                opensWith = key;
                opensCounter = peer.highest + 1;
                decryptor.init(Cipher.DECRYPT_MODE, key.key, nonce(opensCounter));
                finishSetUp(decryptor);
            }
        } catch (GeneralSecurityException e) {
            throw unavailable(e);
        }
    }

    /** Decrypts what another rank is said to have sealed, and returns its length. One that is dropped changes nothing. */
    int open(int source, long counter, byte[] sealed, int length, byte[] plain) {
        if (counter <= 0 || length < TAG) {
            return FORGED;
        }
        Peer peer = peer(source);
        int slot = (int) (counter % REPLAY_WINDOW);
        if (peer.inbound != null && counter <= peer.seen[slot]) {
            return REPLAYED;
        }
        EpochKey key = keyFor(peer, peer.inbound, source, rank, counter);
        try {
            if (opensWith != key || opensCounter != counter) {
                decryptor.init(Cipher.DECRYPT_MODE, key.key, nonce(counter));
            }
            opensWith = null;
            decryptor.doFinal(sealed, 0, length, plain, 0);
        } catch (AEADBadTagException e) {
            return FORGED;
        } catch (GeneralSecurityException e) {
            throw unavailable(e);
        }
        if (peer.inbound == null) {
            peer.seen = new long[REPLAY_WINDOW];
        }
        if (peer.inbound == null || key.epoch > peer.inbound.epoch) {
            peer.inbound = key;
        }
        peer.seen[slot] = counter;
        peer.highest = Math.max(peer.highest, counter);
        return length - TAG;
    }

    /** The JDK puts off part of a cipher's set-up until it is first asked anything. */
    private static void finishSetUp(Cipher cipher) {
        cipher.getOutputSize(0);
    }

    private void initEncryptor(Peer peer, int target, long counter) throws GeneralSecurityException {
        peer.outbound = keyFor(peer, peer.outbound, rank, target, counter);
        encryptor.init(Cipher.ENCRYPT_MODE, peer.outbound.key, nonce(counter));
    }

    private Peer peer(int other) {
        Peer peer = peers.get(other);
        if (peer == null) {
            peer = new Peer(agreement.apply(other));
            peers.put(other, peer);
        }
        return peer;
    }

    private EpochKey keyFor(Peer peer, @Nullable EpochKey current, int from, int to, long counter) {
        long epoch = counter >>> epochBits;
        return current != null && current.epoch == epoch
                ? current
                : new EpochKey(
                        epoch, new SecretKeySpec(PairKeys.derive(peer.secret, "gex udp", from, to, epoch), "AES"));
    }

    private GCMParameterSpec nonce(long counter) {
        return new GCMParameterSpec(TAG * Byte.SIZE, nonce.putLong(0, counter).array());
    }

    private static GexException unavailable(GeneralSecurityException cause) {
        return new GexException("this JVM cannot encrypt with AES-GCM: " + cause, cause);
    }
}
