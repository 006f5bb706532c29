package dev.gex.internal.setup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.GexException;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SetupMessageTest {
    private static List<byte[]> entries(int ranks) {
        return IntStream.range(0, ranks)
                .mapToObj(rank -> rank % 97 == 0 ? "" : "node" + rank / 64 + " limits".repeat(20) + rank)
                .map(text -> text.getBytes(UTF_8))
                .toList();
    }

    @Test
    void similarEntriesComeBackWholeFromAFewBytesEach() {
        List<byte[]> entries = entries(10_000);
        byte[] packed = SetupMessage.pack(entries);

        assertThat(packed).hasSizeLessThan(10 * entries.size());
        assertThat(SetupMessage.unpack(packed).toArray()).isEqualTo(entries.toArray());
    }

    @Test
    void damagedBytesAreRefusedByNameAndNeverAllocateWhatTheyClaim() {
        SplittableRandom random = new SplittableRandom(3);
        byte[] packed = SetupMessage.pack(entries(5));
        int refused = 0;
        for (int i = 0; i < 5000; i++) {
            byte[] damaged = Arrays.copyOf(packed, packed.length - random.nextInt(8));
            damaged[random.nextInt(damaged.length)] ^= (byte) (1 + random.nextInt(255));
            try {
                SetupMessage.unpack(damaged);
            } catch (GexException e) {
                assertThat(e).hasMessageContaining("the entries of an exchange cannot be read");
                refused++;
            }
        }
        assertThat(refused).isGreaterThan(2500);
    }
}
