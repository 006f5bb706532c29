package dev.gex.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class BufferPoolTest {
    private static final int LARGE = 1 << 20;

    private final BufferPool pool = new BufferPool();

    @AfterEach
    void close() {
        pool.close();
    }

    @Test
    void aBufferThatIsGivenBackServesTheNextRequestOfAboutItsSize() {
        Span first = pool.take(LARGE - 100);
        long address = first.address();
        pool.give(first);

        assertThat(pool.take(2 * LARGE).address()).isNotEqualTo(address);
        Span second = pool.take(LARGE);
        assertThat(second.address()).isEqualTo(address);
        assertThat(second.size()).isEqualTo(LARGE);
        assertThatExceptionOfType(IndexOutOfBoundsException.class).isThrownBy(() -> first.getByte(0));
    }

    @Test
    void memoryThatIsInUseIsNeverLentTwice() {
        Span first = pool.take(LARGE);
        pool.give(first);
        Span second = pool.take(LARGE);
        pool.give(first);
        pool.give(second.slice(0, LARGE));

        assertThat(pool.take(LARGE).address()).isNotEqualTo(second.address());
        assertThat(second.size()).isEqualTo(LARGE);
    }

    @Test
    void aBufferThatTheUserHasSeenNeverHoldsTheLibrarysDataAndIsNotFreedUnderAView() {
        Span shown = pool.lend(LARGE);
        Span view = shown.slice(0, LARGE);
        view.putLong(LARGE - 8, 42);
        pool.give(shown);

        assertThat(pool.take(LARGE).address()).isNotEqualTo(view.address());
        Span again = pool.lend(LARGE);
        assertThat(again.address()).isEqualTo(view.address());
        pool.give(again);
        pool.close();
        assertThat(view.getLong(LARGE - 8)).isEqualTo(42);
    }

    @Test
    void aBlockTooLargeToKeepIsFreedAndLeavesTheSparesInPlace() {
        Span spare = pool.take(LARGE);
        long address = spare.address();
        spare.putLong(64, 7);
        pool.give(spare);
        pool.give(pool.take(128 << 20));

        Span again = pool.take(LARGE);
        assertThat(again.address()).isEqualTo(address);
        assertThat(again.getLong(64)).isEqualTo(7);
    }

    @Test
    void threadsThatShareThePoolNeverHoldOneBufferTogether() {
        IntStream.range(0, 4)
                .mapToObj(thread ->
                        CompletableFuture.runAsync(() -> takeAndGiveBack(thread), task -> new Thread(task).start()))
                .toList()
                .forEach(CompletableFuture::join);
    }

    private void takeAndGiveBack(long mark) {
        for (int round = 0; round < 500_000; round++) {
            Span buffer = pool.lend(64);
            buffer.putLongVolatile(0, mark);
            if (buffer.getLongVolatile(0) != mark) {
                throw new AssertionError("another thread has the same buffer");
            }
            pool.give(buffer);
        }
    }
}
