package dev.gex.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.Memory;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class CodecTest {
    private record Point(int x, double y) {}

    private record Everything(
            boolean a,
            byte b,
            short c,
            char d,
            long e,
            float f,
            Integer g,
            String h,
            int[] i,
            boolean[] j,
            Point k,
            Point l) {}

    private record Chain(Chain next) {}

    private static final Everything SAMPLE = new Everything(
            true,
            (byte) -1,
            (short) 2,
            '\ud800',
            Long.MIN_VALUE,
            -0f,
            null,
            "a\udc00\0\u00e9",
            new int[] {1, -2},
            new boolean[] {false, true},
            new Point(3, 0.25),
            null);

    private static <T> Memory encoded(Class<T> type, T value) {
        return FunctionTable.encode(Codec.of(type), value);
    }

    private static <T> void assertComesBack(Class<T> type, T value) {
        assertThat((Object) Codec.of(type).decode(encoded(type, value)))
                .usingRecursiveComparison()
                .isEqualTo(value);
    }

    @Test
    void valuesComeBackAsTheyWereAndEmptyIsNotNull() {
        assertComesBack(Everything.class, SAMPLE);
        assertComesBack(String.class, "");
        assertComesBack(String.class, null);
        assertComesBack(byte[].class, new byte[0]);
        assertComesBack(double[].class, new double[] {0.5, -0.0});
        assertComesBack(char[].class, null);
        assertComesBack(long.class, -7L);
        assertComesBack(Void.class, null);
    }

    @Test
    void aDecodedMemoryIsACopy() {
        Memory bytes = encoded(Memory.class, Memory.of(new long[] {42}));
        Memory decoded = Codec.of(Memory.class).decode(bytes);
        bytes.fill(0, bytes.size(), (byte) 0);
        assertThat(decoded.size()).isEqualTo(8);
        assertThat(decoded.getLong(0)).isEqualTo(42);
    }

    @Test
    void typesWithoutACodecAreRefusedByName() {
        assertThatThrownBy(() -> Codec.of(String[].class)).hasMessageContaining("no codec for java.lang.String[]");
        assertThatThrownBy(() -> Codec.of(Chain.class)).hasMessageContaining("Chain contains itself");
    }

    @Test
    void damagedBytesDecodeOrAreRefusedAsBadArguments() {
        SplittableRandom random = new SplittableRandom(1);
        Codec<Everything> codec = Codec.of(Everything.class);
        int refused = 0;
        for (int i = 0; i < 5000; i++) {
            Memory bytes = encoded(Everything.class, SAMPLE);
            bytes.putByte(random.nextLong(bytes.size()), (byte) random.nextInt());
            try {
                codec.decode(bytes.slice(0, bytes.size() - (i % 4 == 0 ? random.nextLong(bytes.size()) : 0)));
            } catch (IllegalArgumentException e) {
                refused++;
            }
        }
        assertThat(refused).isBetween(2500, 4999);
    }
}
