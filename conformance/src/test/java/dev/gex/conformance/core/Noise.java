package dev.gex.conformance.core;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.Memory;
import java.util.Arrays;
import java.util.SplittableRandom;

/** Bytes that a seed fixes, in which a shifted, stale or missing stretch shows. */
final class Noise {
    private Noise() {}

    static byte[] bytes(long seed, long nbytes) {
        byte[] bytes = new byte[Math.toIntExact(nbytes)];
        new SplittableRandom(seed).nextBytes(bytes);
        return bytes;
    }

    static Memory of(long seed, long nbytes) {
        return Memory.of(bytes(seed, nbytes));
    }

    static void write(long seed, Memory memory, long offset, long nbytes) {
        of(seed, nbytes).copyTo(0, memory, offset, nbytes);
    }

    static void check(long seed, Memory memory, long offset, long nbytes) {
        checkEqual(bytes(seed, nbytes), memory.slice(offset, nbytes));
    }

    static void checkEqual(byte[] expected, Memory memory) {
        byte[] found = new byte[Math.toIntExact(memory.size())];
        memory.copyTo(0, Memory.of(found), 0, found.length);
        assertThat(Arrays.mismatch(expected, found))
                .as("the first wrong byte of %d", found.length)
                .isEqualTo(-1);
    }
}
